"""Logging for the long-running roles."""

import logging


def start_logging(role: str) -> None:
    logging.basicConfig(level=logging.INFO, format=f"%(asctime)s {role} %(levelname)s %(message)s")
    for name in ("faust", "mode", "streams.app"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # A broker that has just started makes every producer ask for its id a few times.
    logging.getLogger("kafka").addFilter(lambda record: "GETPID" not in record.getMessage())

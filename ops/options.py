"""Flags that several commands share."""

import os
from argparse import ArgumentParser

KINDS = ("pages", "reviews", "objects")


def add_url(parser: ArgumentParser) -> None:
    default = os.environ.get("MOLVA_URL", "http://127.0.0.1:8080")
    parser.add_argument("--url", default=default, help="the query service (default: $MOLVA_URL, or %(default)s)")


def add_settings(parser: ArgumentParser) -> None:
    """A flag whose `dest` is SECTION.KEY overrides that setting."""
    parser.add_argument("--config", metavar="FILE", help="the settings file (default: $MOLVA_CONFIG, or ./molva.toml)")
    parser.add_argument("--data", dest="storage.data", metavar="DIR", help="the data directory (default: molva-data)")
    parser.add_argument("--brokers", dest="kafka.brokers", metavar="LIST", help="Kafka's host:port, with commas")
    parser.add_argument("--prefix", dest="kafka.prefix", metavar="NAME", help="of topics and groups (default: molva)")
    parser.add_argument("--partitions", dest="kafka.partitions", metavar="N", type=int, help="per topic (default: 2)")


def add_listener(parser: ArgumentParser) -> None:
    parser.add_argument("--host", dest="service.host", metavar="ADDRESS", help="listen here (default: 127.0.0.1)")
    parser.add_argument("--port", dest="service.port", metavar="N", type=int, help="listen here (default: 8080)")
    parser.add_argument(
        "--open", dest="access.open", action="store_const", const=True, help="listen beyond loopback with no API keys"
    )


def add_allow_private(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-private",
        dest="crawl.allow_private",
        action="store_const",
        const=True,
        help="let the crawler fetch loopback and private addresses",
    )

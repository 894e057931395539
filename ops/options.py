"""Making subcommands, and the flags that several share."""

import os
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import Any

from processors.discovery import modules

KINDS = ("pages", "reviews", "objects")


def add_commands(subparsers: Any, package: str) -> None:
    """A subcommand for each module of a package, which has `configure` and `run`. Its docstring is the help."""
    for name, module in modules(package).items():
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = subparsers.add_parser(
            name, help=summary, description=summary, epilog=examples, formatter_class=RawDescriptionHelpFormatter
        )
        command.set_defaults(run=getattr(module, "run", None))  # none where its own subcommands set it
        module.configure(command)


def add_url(parser: ArgumentParser) -> None:
    default = os.environ.get("MOLVA_URL", "http://127.0.0.1:8080")
    parser.add_argument("--url", default=default, help="the query service (default: $MOLVA_URL, or %(default)s)")


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="the settings file (default: $MOLVA_CONFIG, or ./molva.toml)")


def add_settings(parser: ArgumentParser) -> None:
    """A flag whose `dest` is SECTION.KEY overrides that setting."""
    _add_kafka(parser, "Kafka's host:port, with commas")
    add_partitions(parser)
    parser.add_argument("--data", dest="storage.data", metavar="DIR", help="the data directory (default: molva-data)")


def add_cluster(parser: ArgumentParser) -> None:
    """The flags of a tool that works on Kafka directly."""
    _add_kafka(parser, "Kafka's host:port, with commas (default: those of the query service)")
    add_url(parser)


def _add_kafka(parser: ArgumentParser, brokers_help: str) -> None:
    add_config(parser)
    parser.add_argument("--brokers", dest="kafka.brokers", metavar="LIST", help=brokers_help)
    parser.add_argument("--prefix", dest="kafka.prefix", metavar="NAME", help="of topics and groups (default: molva)")


def add_partitions(parser: ArgumentParser) -> None:
    parser.add_argument("--partitions", dest="kafka.partitions", metavar="N", type=int, help="per topic (default: 2)")


def add_scratch(parser: ArgumentParser) -> None:
    parser.add_argument("--scratch", metavar="DIR", help="for working tables as large as the data (default: $TMPDIR)")


def add_merge(parser: ArgumentParser) -> None:
    parser.add_argument("--merge", action="store_true", help="allow a target in use; the newer of two versions wins")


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


def add_matching(parser: ArgumentParser) -> None:
    parser.add_argument("--kind", type=str.lower, help="of the objects: company (the default), product or car")
    parser.add_argument("--rules", metavar="FILE", help="a rule set, in place of the default one")


def add_labels(parser: ArgumentParser) -> None:
    """Each may be repeated, for several data sets."""
    parser.add_argument("files", nargs="*", metavar="OBJECTS PAIRS", help="PAIRS has the columns id_a, id_b, match")
    parser.add_argument(
        "--clusters",
        nargs=2,
        action="append",
        default=[],
        metavar=("OBJECTS", "TRUTH"),
        help="TRUTH has id and cluster; with a column `group`, only pairs across groups count",
    )
    parser.add_argument(
        "--links",
        nargs=3,
        action="append",
        default=[],
        metavar=("OBJECTS", "MENTIONS", "TRUTH"),
        help="TRUTH has id and link: a mention, and its object's id or nothing",
    )

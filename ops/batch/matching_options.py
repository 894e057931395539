"""The flags of the commands that match."""

from argparse import ArgumentParser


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

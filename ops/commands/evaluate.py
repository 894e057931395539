"""Measure a rule set on labelled pairs, clusters or links: precision, recall and the worst mistakes.

examples:
  molva evaluate companies.csv pairs.csv
  molva evaluate --clusters companies.csv truth.csv --rules rules.json --mistakes 50
  molva evaluate --links catalog.csv offers.csv truth.csv --kind product
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_reading
from ops.options import add_labels, add_matching


def configure(parser: ArgumentParser) -> None:
    add_labels(parser)
    parser.add_argument("--mistakes", type=int, default=10, metavar="N", help="how many to list (default: 10)")
    add_matching(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    import json
    import sys

    from ops.batch.records import read_rules
    from ops.files.reader import Rejections
    from ops.training._labelled import read_labelled

    rejections = Rejections()
    for one in read_labelled(args, read_rules(args.rules), rejections):
        tally, mistakes = one.judge()
        report = {"data": one.name, **tally.figures(), "mistakes": len(mistakes)}
        report["worst"] = mistakes[: max(0, args.mistakes)]
        print(json.dumps(report, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))
    return rejections.status

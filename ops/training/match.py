"""Fit the model and threshold of matching to labelled pairs, clusters or links.

examples:
  molva train match companies.csv pairs.csv --out rules.json
  molva train match --clusters companies.csv truth.csv --method weights --folds 5 --out rules.json
  molva train match --links catalog.csv offers.csv truth.csv --kind product --out rules.json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.files.options import add_format, add_reading
from ops.options import add_labels, add_matching


def configure(parser: ArgumentParser) -> None:
    add_labels(parser)
    parser.add_argument("--out", metavar="FILE", required=True, help="where to write the rule set")
    parser.add_argument("--method", choices=("trees", "weights"), help="(default: trees, given enough labels)")
    parser.add_argument("--folds", type=int, choices=range(2, 11), metavar="N", help="print cross-validated figures")
    parser.add_argument("--keep-thresholds", action="store_true", help="fit the model alone")
    add_matching(parser)
    add_format(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    import sys

    from ops.batch.records import read_rules
    from ops.files.reader import Rejections
    from ops.files.writer import write_rows
    from ops.training._labelled import read_labelled
    from ops.training._matching import Training

    base, rejections = read_rules(args.rules), Rejections()
    sets = read_labelled(args, base, rejections)
    training = Training(sets, base, args.method)
    rules = training.rules(thresholds=not args.keep_thresholds)
    Path(args.out).write_bytes(rules.dump())
    print(f"Wrote rule set {rules.name} to {args.out}", file=sys.stderr)
    if args.folds:
        tallies = training.cross_validate(args.folds, thresholds=not args.keep_thresholds)
        write_rows(({"data": one.name, **t.figures()} for one, t in zip(sets, tallies, strict=True)), args.format)
    return rejections.status

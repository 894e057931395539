"""Check a file as `molva publish` would, without publishing it.

examples:
  molva validate reviews reviews.csv
  molva validate objects companies.xlsx --map id=INN --show
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.files.options import add_format, add_reading
from ops.options import KINDS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("file", help="or - for standard input")
    parser.add_argument("--show", action="store_true", help="print the valid events as they would be published")
    add_format(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    from collections import deque

    from ops.files.reader import Rejections
    from ops.files.validation import Validation
    from ops.files.writer import write_rows

    rejections = Rejections()
    validation = Validation(args.file, args.kind, rejections, args)
    if args.show or args.format:
        write_rows(validation, args.format)
    else:
        deque(validation, maxlen=0)
    print(validation.summary(), file=sys.stderr)
    return rejections.status

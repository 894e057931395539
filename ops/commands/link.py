"""Find the object that each mention describes, or none when unsure.

examples:
  molva link companies.csv mentions.csv
  molva link catalog.csv offers.csv --kind product
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_format, add_reading
from ops.options import add_matching


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("objects", help="the catalog")
    parser.add_argument("mentions", help="rows with an id, an object's fields, and any text")
    add_matching(parser)
    add_format(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    from ops.batch.matching import link_rows, read_mentions, read_objects
    from ops.batch.records import read_rules
    from ops.files.reader import Rejections
    from ops.files.writer import write_rows

    rules, rejections = read_rules(args.rules), Rejections()
    records = read_objects(args.objects, rejections, args)
    write_rows(link_rows(records, read_mentions(args.mentions, rejections, args), rules), args.format)
    return rejections.status

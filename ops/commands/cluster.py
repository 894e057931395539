"""Find the records in a file that are one object.

examples:
  molva cluster companies.csv
  molva cluster companies.ndjson.gz --rules rules.toml --format csv
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_format, add_reading
from ops.options import add_matching


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("objects", help="a file of objects, or - for standard input")
    add_matching(parser)
    add_format(parser)
    add_reading(parser)


def run(args: Namespace) -> int:
    from ops.batch.clustering import cluster_file
    from ops.batch.records import read_rules
    from ops.files.reader import Rejections
    from ops.files.writer import write_rows

    rules, rejections = read_rules(args.rules), Rejections()
    write_rows(cluster_file(args.objects, rules, rejections, args), args.format)
    return rejections.status

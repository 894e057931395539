"""Rank the sites of an edge list: overall, by topic, and with link farms taken out.

examples:
  molva rank edges.csv
  molva rank edges.parquet --topics seeds.csv --trusted trusted.csv --format csv
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_format


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("edges", help="columns source and target, each a URL or a host, and optionally rel")
    parser.add_argument("--topics", metavar="FILE", help="seed sites of topics: columns site and topic")
    parser.add_argument("--trusted", metavar="FILE", help="trusted sites, needed to find link farms: column site")
    parser.add_argument("--rules", metavar="FILE", help="a rule set")
    parser.add_argument("--pages", action="store_true", help="print the rank of each page, not of each site")
    parser.add_argument(
        "--map", action="append", metavar="FIELD=COLUMN", help="read a field of the edges from this column"
    )
    add_format(parser)


def run(args: Namespace) -> int:
    from ops.batch.ranking import ranked_rows
    from ops.files.reader import Rejections
    from ops.files.writer import write_rows

    rejections = Rejections()
    write_rows(ranked_rows(args, rejections), args.format)
    return rejections.status

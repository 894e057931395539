"""Give the language, sentiment, aspects and failed checks of each review in a file, with no broker.

examples:
  molva analyze reviews.ndjson
  molva analyze reviews.csv --rules sentiment.rules --format csv
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_format, add_reading


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="REVIEWS", help="NDJSON or CSV, or - for standard input")
    parser.add_argument("--rules", metavar="FILE", help="a rule set (default: the built-in one)")
    add_reading(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    import msgspec

    from ops.batch.records import read_newest, read_rules
    from ops.files.reader import Rejections
    from ops.files.writer import write_rows
    from processors.records.analysis import analyze_all
    from topics.reviews import Review

    rules, rejections = read_rules(args.rules), Rejections()
    reviews = [c.record for c in read_newest(args.file, "reviews", rejections, args) if isinstance(c.record, Review)]
    columns = ("id", "lang", "sentiment", "aspects", "flags")
    found = analyze_all(reviews, rules)
    write_rows(
        ({name: msgspec.to_builtins(getattr(review, name)) for name in columns} for review in found), args.format
    )
    return rejections.status

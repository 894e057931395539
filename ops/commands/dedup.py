"""Find the duplicates in a file of reviews or pages, with no broker.

examples:
  molva dedup reviews reviews.ndjson
  molva dedup pages pages.ndjson.gz --format csv
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_format, add_reading


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=("reviews", "pages"))
    parser.add_argument("file", help="NDJSON or CSV, or - for standard input")
    parser.add_argument("--rules", metavar="FILE", help="a rule set (default: the built-in one)")
    add_reading(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    import tempfile
    from pathlib import Path

    from ops.deduplication import find_duplicates
    from ops.files.reader import Rejections
    from ops.files.records import read_newest, read_rules
    from ops.files.writer import write_rows
    from processors.extraction.page import extract
    from topics.pages import Page

    rules, rejections = read_rules(args.rules), Rejections()
    changes = read_newest(args.file, args.kind, rejections, args)
    records = (extract(c.record).text if isinstance(c.record, Page) else c.record for c in changes)
    with tempfile.TemporaryDirectory(prefix="molva-dedup-") as scratch:
        verdicts = find_duplicates(records, rules, Path(scratch))  # type: ignore[arg-type]

    def row(key: str) -> dict[str, object]:
        verdict = verdicts.get(key)
        found = (verdict.original, verdict.relation, verdict.similarity) if verdict else (None, None, None)
        return dict(zip(("id", "duplicate_of", "relation", "similarity"), (key, *found), strict=True))

    write_rows((row(change.id) for change in changes), args.format)
    return rejections.status

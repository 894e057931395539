"""Find the duplicates in a file of reviews or pages, with no broker.

examples:
  molva dedup reviews reviews.ndjson
  molva dedup pages pages.ndjson.gz --format csv
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from ops.files.options import add_format, add_reading


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=("reviews", "pages"))
    parser.add_argument("file", help="NDJSON or CSV, or - for standard input")
    parser.add_argument("--rules", metavar="FILE", help="a rule set (default: the built-in one)")
    add_reading(parser)
    add_format(parser)


def run(args: Namespace) -> int:
    from ops.batch.deduplication import find_duplicates
    from ops.batch.records import read_newest, read_rules
    from ops.files.reader import Rejections
    from ops.files.writer import write_rows
    from processors.extraction.page import extract
    from streams.recovery.scratch import scratch_folder
    from topics.errors import Refused
    from topics.pages import Page

    rules, rejections = read_rules(args.rules), Rejections()
    changes = read_newest(args.file, args.kind, rejections, args)
    judged: list[str] = []

    def records() -> Iterator[Any]:
        for change in changes:
            try:
                record = extract(change.record).text if isinstance(change.record, Page) else change.record
            except Refused as refusal:
                rejections.add(args.file, change.id, f"{refusal.reason}: {refusal.detail}")
            else:
                judged.append(change.id)
                yield record

    with scratch_folder("dedup") as scratch:
        verdicts = find_duplicates(records(), rules, scratch)

    def row(key: str) -> dict[str, object]:
        verdict = verdicts.get(key)
        found = (verdict.original, verdict.relation, verdict.similarity) if verdict else (None, None, None)
        return dict(zip(("id", "duplicate_of", "relation", "similarity"), (key, *found), strict=True))

    write_rows(map(row, judged), args.format)
    return rejections.status

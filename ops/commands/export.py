"""Print all reviews, pages or objects, once the flow has settled.

examples:
  molva export reviews > reviews.ndjson
  molva export objects --format parquet > objects.parquet
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.files.options import add_format
from ops.options import KINDS, add_url

_IN_A_TABLE = {
    "reviews": ("id", "status", "rating", "object_id", "published_at", "text"),
    "pages": ("id", "lang", "duplicate_of", "title", "text"),
    "objects": ("id", "name", "kind", "city", "address", "members"),
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("type", choices=KINDS)
    add_format(parser)
    add_url(parser)


def run(args: Namespace) -> None:
    from ops.client import Client
    from ops.files.progress import activity
    from ops.files.writer import chosen_format, write_rows
    from topics.objects import Cluster
    from topics.pages import PageDocument
    from topics.reviews import ReviewDocument

    client = Client(args.url)
    with activity(lambda: "waiting for the flow to settle"):
        client.settle()
    if args.type == "reviews" and not client.sees_everything():
        print(
            "The key lacks the scope moderate: of reviews that it may not write, only published ones follow.",
            file=sys.stderr,
        )
    rows = client.items(f"/v1/{args.type}")
    if chosen_format(args.format) == "table":
        rows = ({name: row[name] for name in _IN_A_TABLE[args.type]} for row in rows)
    models: dict[str, type] = {"reviews": ReviewDocument, "pages": PageDocument, "objects": Cluster}
    write_rows(rows, args.format, models[args.type])

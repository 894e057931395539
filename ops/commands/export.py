"""Print all reviews, pages or objects, once the flow has settled.

examples:
  molva export reviews > reviews.ndjson
  molva export objects --format parquet > objects.parquet
"""

from argparse import ArgumentParser, Namespace

from ops.files.options import add_format
from ops.options import KINDS, add_url


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("type", choices=KINDS)
    add_format(parser)
    add_url(parser)


def run(args: Namespace) -> None:
    from ops.client import Client
    from ops.files.progress import activity
    from ops.files.writer import write_rows

    client = Client(args.url)
    with activity(lambda: "waiting for the flow to settle"):
        client.settle()
    write_rows(client.items(f"/v1/{args.type}"), args.format)

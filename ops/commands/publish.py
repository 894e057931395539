"""Publish a file of pages, reviews or objects.

examples:
  molva publish reviews reviews.ndjson --wait
  molva publish objects companies.csv --source registry
  molva publish reviews hotels.csv --source booking --make-ids --best 10
  molva publish objects today.csv --source registry --snapshot
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.files.options import add_reading
from ops.options import KINDS, add_url


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("file", help="a file in any format, a folder, or - for standard input")
    parser.add_argument("--wait", action="store_true", help="return once every stage has settled")
    parser.add_argument("--snapshot", action="store_true", help="the file is all of --source: delete what it lacks")
    parser.add_argument("--force", action="store_true", help="delete even after a large shrink or rejected rows")
    add_reading(parser)
    add_url(parser)


def run(args: Namespace) -> int:
    from ops.client import Client
    from ops.files.reader import Rejections, read_rows
    from ops.publishing import publish_rows, publish_snapshot

    client, rejections = Client(args.url), Rejections()
    rows = read_rows(args.file, args.kind, rejections, args)
    if args.snapshot:
        accepted, deleted = publish_snapshot(client, rows, args, rejections)
    else:
        accepted = publish_rows(client, args.kind, rows, args.file, rejections)
    if args.wait:
        client.settle()
    summary = f"{accepted} accepted, {rejections.count} rejected"
    print(f"{summary}, {deleted} deleted" if args.snapshot else summary, file=sys.stderr)
    return rejections.status

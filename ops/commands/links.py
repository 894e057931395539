"""Import and export edge lists, set seed sites, and rank the live graph.

examples:
  molva links import edges.parquet --wait
  molva links export --format csv > edges.csv
  molva links seeds --topics seeds.csv --trusted trusted.csv
  molva links rank
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.files.options import add_format
from ops.options import add_url


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    load = actions.add_parser("import", help="replace the imported links of each source in a file")
    load.add_argument("file", help="CSV, Parquet or NDJSON with source, target, and optionally anchor and rel")
    load.add_argument("--delete", action="store_true", help="take back the imported links of the file's sources")
    load.add_argument("--wait", action="store_true", help="return once the links can be read")
    load.add_argument(
        "--map", action="append", metavar="FIELD=COLUMN", help="read a field of the edges from this column"
    )
    export = actions.add_parser("export", help="print every link, once the flow has settled")
    add_format(export)
    seeds = actions.add_parser("seeds", help="replace the trusted sites, or the seeds of each topic in a file")
    seeds.add_argument("--topics", metavar="FILE", help="columns site and topic")
    seeds.add_argument("--trusted", metavar="FILE", help="column site")
    rank = actions.add_parser("rank", help="build a generation of ranks now")
    for command, action in ((load, _import), (export, _export), (seeds, _seeds), (rank, _rank)):
        add_url(command)
        command.set_defaults(run=action)


def _import(args: Namespace) -> int:
    import msgspec

    from ops.client import Client
    from ops.files.edges import read_by_source
    from ops.files.reader import Rejections
    from ops.publishing import publish_rows

    client, rejections = Client(args.url), Rejections()
    client.get("/healthz")  # before a large file is sorted for nothing
    rows = (
        (line, {"source": source, "links": [] if args.delete else list(map(msgspec.structs.asdict, links))})
        for line, source, links in read_by_source(args.file, rejections, args)
    )
    accepted = publish_rows(client, "links", rows, args.file, rejections)
    if args.wait:
        client.settle()
    print(f"{accepted} sources accepted, {rejections.count} rows skipped", file=sys.stderr)
    return rejections.status


def _export(args: Namespace) -> None:
    from ops.client import Client
    from ops.files.writer import write_rows

    client = Client(args.url)
    client.settle()
    write_rows(client.items("/v1/links"), args.format)


def _seeds(args: Namespace) -> int:
    from ops.client import Client, quote
    from ops.files.edges import read_seed_files
    from ops.files.reader import Rejections
    from topics.errors import MolvaError

    if not (args.topics or args.trusted):
        raise MolvaError("Give --topics, --trusted or both.")
    client, rejections = Client(args.url), Rejections()
    seeds = read_seed_files(args.topics, args.trusted, rejections)
    lists = {f"topics/{quote(name)}": sites for name, sites in seeds.topics.items()}
    if seeds.trusted or (args.trusted and not rejections.count):
        lists["trusted"] = seeds.trusted
    for path, sites in lists.items():
        for warning in client.request("PUT", f"/v1/seeds/{path}", {"sites": sites})["warnings"]:
            print(f"warning: {warning}", file=sys.stderr)
    return rejections.status


def _rank(args: Namespace) -> None:
    from ops.client import Client
    from ops.files.writer import write_rows

    summary = Client(args.url).request("POST", "/v1/ranks", b"")
    for warning in summary["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    write_rows([summary])

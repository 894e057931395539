"""List, show and replay dead letters: the events that could not be processed.

examples:
  molva dlq list --reason processor_error
  molva dlq show 0-17
  molva dlq show 0-17 --payload > event.json
  molva dlq replay 0-17 1-4
  molva dlq replay --all --stage extract
"""

import base64
import json
import sys
from argparse import ArgumentParser, Namespace
from itertools import islice
from typing import TYPE_CHECKING

from ops.options import add_url
from ops.printing import print_table, printable
from topics.errors import MolvaError

if TYPE_CHECKING:
    from ops.client import Client

_PATH = "/v1/dead-letters"


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="list them, newest first")
    listing.add_argument("--limit", type=int, default=50, metavar="N", help="0 lists all (default: %(default)s)")
    listing.add_argument("--json", action="store_true", help="print NDJSON")
    show = actions.add_parser("show", help="show one with its payload")
    show.add_argument("id")
    show.add_argument("--payload", action="store_true", help="print only the payload, byte for byte")
    replay = actions.add_parser("replay", help="put them back into the flow, under their old versions")
    replay.add_argument("ids", nargs="*", metavar="ID")
    replay.add_argument("--all", action="store_true", help="all of them, or all of one stage or reason")
    for selecting in (listing, replay):
        selecting.add_argument("--stage")
        selecting.add_argument("--reason")
    for command, action in ((listing, _list), (show, _show), (replay, _replay)):
        add_url(command)
        command.set_defaults(action=action)


def run(args: Namespace) -> int:
    from ops.client import Client

    return int(args.action(Client(args.url), args) or 0)


def _list(client: "Client", args: Namespace) -> None:
    letters = islice(client.items(_PATH, stage=args.stage, reason=args.reason), max(args.limit, 0) or None)
    if args.json:
        sys.stdout.writelines(json.dumps(letter) + "\n" for letter in letters)
    else:
        origin = "{topic}/{partition}@{offset}".format_map
        rows = ((it["id"], it["time"], it["stage"], it["reason"], origin(it), it["detail"][:100]) for it in letters)
        print_table(("ID", "TIME", "STAGE", "REASON", "ORIGIN", "DETAIL"), rows)


def _show(client: "Client", args: Namespace) -> None:
    from ops.client import quote

    letter = client.get(f"{_PATH}/{quote(args.id)}")
    payload = base64.b64decode(letter["payload"])
    if args.payload:
        sys.stdout.buffer.write(payload)
    else:
        for name, value in (letter | {"payload": payload.decode(errors="backslashreplace")}).items():
            print(f"{name:<10} {printable(str(value))}")


def _replay(client: "Client", args: Namespace) -> int:
    if bool(args.ids) == args.all:
        raise MolvaError("Name the dead letters to replay, or pass --all.")
    ids = args.ids or [letter["id"] for letter in client.items(_PATH, stage=args.stage, reason=args.reason)]
    replayed = skipped = 0
    for start in range(0, len(ids), 100):
        answer = client.request("POST", f"{_PATH}/replay", {"ids": ids[start : start + 100]})
        replayed, skipped = replayed + answer["replayed"], skipped + len(answer["skipped"])
        for left in answer["skipped"]:
            print(f"{left['id']}: {printable(left['reason'])}", file=sys.stderr)
    print(f"{replayed} replayed, {skipped} skipped", file=sys.stderr)
    return int(skipped > 0)

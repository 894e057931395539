"""Make, list, edit and revoke API keys. A running service follows the key file within a second.

examples:
  molva keys add ops --scope admin
  molva keys add maps-feed --scope write --source maps --rate 50
  molva keys edit support --scope moderate
  molva keys list
  molva keys revoke maps-feed
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ops.options import add_config
from topics.errors import MolvaError

_SCOPES = ("read", "write", "moderate", "admin")


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="make a key, and print it this once")
    edit = actions.add_parser("edit", help="replace the rights that are given, and keep the secret and the rest")
    for command in (add, edit):
        command.add_argument("name")
        command.add_argument("--scope", action="append", required=command is add, choices=_SCOPES, help="repeatable")
        sources = command.add_mutually_exclusive_group()
        sources.add_argument("--source", action="append", help="write only for this source or site; repeatable")
        if command is edit:
            sources.add_argument("--any-source", dest="source", action="store_const", const=[], help="lift that limit")
        command.add_argument("--rate", type=float, metavar="N", help="requests a second on each replica")
        command.add_argument("--body-bytes", type=int, metavar="N", help="the largest request body")
    revoke = actions.add_parser("revoke", help="remove a key")
    revoke.add_argument("name")
    for command in (add, edit, revoke, actions.add_parser("list", help="list the keys and their rights")):
        add_config(command)
        command.add_argument("--file", dest="access.keys_file", metavar="FILE", help="default: molva-keys.json")


def run(args: Namespace) -> None:
    from ops.printing import print_table
    from ops.settings import load_settings
    from sinks.api.keys import make_key, read_keys, with_rights, write_keys
    from sinks.api.settings import AccessSettings

    path = Path(load_settings(args).get(AccessSettings).keys_file)
    keys = {key.name: key for key in read_keys(path)} if path.exists() else {}
    if args.action == "list":
        rows = (
            (k.name, ",".join(k.scopes), ",".join(k.sources) or "any", k.rate or "-", k.body_bytes or "-")
            for k in keys.values()
        )
        print_table(("NAME", "SCOPES", "SOURCES", "RATE", "BODY"), rows)
    elif args.action != "add":
        if args.name not in keys:
            raise MolvaError(f"{path} holds no key named {args.name}.")
        if args.action == "edit":
            keys[args.name] = with_rights(keys[args.name], **_rights(args))
        else:
            del keys[args.name]
        write_keys(path, list(keys.values()))
    elif args.name in keys:
        raise MolvaError(f"{path} already holds a key named {args.name}.")
    else:
        secret, key = make_key(args.name, **_rights(args))
        write_keys(path, [*keys.values(), key])
        print(f"{path} keeps only the hash of this key, so store it now:", file=sys.stderr)
        print(secret)


def _rights(args: Namespace) -> dict[str, Any]:
    given = {"scopes": args.scope, "sources": args.source, "rate": args.rate, "body_bytes": args.body_bytes}
    return {name: value for name, value in given.items() if value is not None}

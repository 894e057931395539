"""Make, list and revoke API keys. A running service follows the key file within a second.

examples:
  molva keys add ops --scope admin
  molva keys add maps-feed --scope write --source maps --rate 50
  molva keys list
  molva keys revoke maps-feed
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.options import add_config
from topics.errors import MolvaError


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="make a key, and print it this once")
    add.add_argument("name")
    add.add_argument("--scope", action="append", required=True, choices=("read", "write", "admin"), help="repeatable")
    add.add_argument("--source", action="append", default=[], help="write only for this source or site; repeatable")
    add.add_argument("--rate", type=float, default=0, metavar="N", help="requests a second on each replica")
    add.add_argument("--body-bytes", type=int, default=0, metavar="N", help="the largest request body")
    revoke = actions.add_parser("revoke", help="remove a key")
    revoke.add_argument("name")
    for command in (add, revoke, actions.add_parser("list", help="list the keys and their rights")):
        add_config(command)
        command.add_argument("--file", dest="access.keys_file", metavar="FILE", help="default: molva-keys.json")


def run(args: Namespace) -> None:
    from ops.printing import print_table
    from ops.settings import load_settings
    from sinks.api.keys import make_key, read_keys, write_keys
    from sinks.api.settings import AccessSettings

    path = Path(load_settings(args).get(AccessSettings).keys_file)
    keys = {key.name: key for key in read_keys(path)} if path.exists() else {}
    if args.action == "list":
        rows = (
            (k.name, ",".join(k.scopes), ",".join(k.sources) or "any", k.rate or "-", k.body_bytes or "-")
            for k in keys.values()
        )
        print_table(("NAME", "SCOPES", "SOURCES", "RATE", "BODY"), rows)
    elif args.action == "revoke":
        if not keys.pop(args.name, None):
            raise MolvaError(f"{path} holds no key named {args.name}.")
        write_keys(path, list(keys.values()))
    elif args.name in keys:
        raise MolvaError(f"{path} already holds a key named {args.name}.")
    else:
        secret, key = make_key(args.name, args.scope, args.source, args.rate, args.body_bytes)
        write_keys(path, [*keys.values(), key])
        print(f"{path} keeps only the hash of this key, so store it now:", file=sys.stderr)
        print(secret)

"""The actions of `molva rules`."""

import json
import re
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from ops.batch.records import read_rules
from ops.client import Client, quote
from ops.files.writer import write_rows

_NAME = re.compile(r"default|active|[0-9a-f]{16}").fullmatch


def carry_out(args: Namespace) -> int:
    client = Client(args.url)
    match args.action:
        case "check":
            print(read_rules(args.rules).name)
        case "list":
            write_rows(client.get("/v1/rule-sets")["items"])
        case "runs":
            write_rows(client.get("/v1/clustering-runs")["items"])
        case "show":
            _show(client.get(f"/v1/rule-sets/{quote(args.rules)}")["rules"])
        case "add":
            print(_stored(client, args.rules))
        case "run":
            return _run(client, args)
        case _:
            path = "rollback" if args.action == "rollback" else f"{_stored(client, args.rules)}/activate"
            print(client.request("POST", f"/v1/rule-sets/{path}", b"")["name"])
            if args.wait:
                client.settle()
    return 0


def _stored(client: Client, given: str) -> str:
    """The name of a rule set, after storing it if it is a file."""
    if _NAME(given) and not Path(given).is_file():
        return given
    return str(client.request("POST", "/v1/rule-sets", read_rules(given).dump())["name"])


def _run(client: Client, args: Namespace) -> int:
    request = {"country": args.country, "region": args.region, "dry_run": args.dry_run}
    started = client.request(
        "POST", "/v1/clustering-runs", request | {"rule_set": args.rules and _stored(client, args.rules)}
    )
    pause = 0.05
    while True:
        client.settle()
        if (found := client.get(f"/v1/clustering-runs/{started['id']}"))["status"] != "running":
            break
        time.sleep(pause := min(2, 2 * pause))
    _show(found)
    if found["status"] != "done":
        print(f"molva: The run {found['status']}. {found['error'] or ''}".rstrip(), file=sys.stderr)
    return int(found["status"] != "done")


def _show(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))

"""Crawl sites from their seeds, or show and cancel crawls.

examples:
  molva crawl https://shop.example/ --wait
  molva crawl https://shop.example/sitemap.xml --include '*/reviews/*' --max-pages 500 --every 1d
  molva crawl --list
  molva crawl --cancel ID
"""

import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from ops.options import add_url

if TYPE_CHECKING:
    from ops.client import Client

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_REQUEST = ("seeds", "sites", "include", "exclude", "depth", "max_pages", "sitemaps", "every")
_TIMEOUT = 120  # seconds for which a restarting service is waited for


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("seeds", nargs="*", metavar="SEED", help="the address of a page or a sitemap")
    add("--site", dest="sites", action="append", metavar="DOMAIN", help="stay within these (default: the seeds' sites)")
    add("--include", action="append", metavar="PATTERN", help="follow only URLs that fit; * is any text")
    add("--exclude", action="append", metavar="PATTERN", help="follow no URL that fits")
    add("--depth", type=int, metavar="N", help="how many links away from a seed to go (default: 10)")
    add("--max-pages", type=int, metavar="N", help="the page budget (default: 10000)")
    add("--no-sitemaps", dest="sitemaps", action="store_false", help="leave the sitemaps in robots.txt unread")
    add("--every", type=_duration, metavar="TIME", help="crawl again this long after each round, as in 12h or 7d")
    add("--wait", action="store_true", help="return once the frontier is empty and every stage has settled")
    add("--list", action="store_true", help="print every crawl and its progress")
    add("--cancel", metavar="ID", help="stop a crawl and its schedule")
    add_url(parser)


def run(args: Namespace) -> int:
    from ops.client import Client, quote
    from ops.files.writer import write_rows
    from topics.errors import MolvaError

    if [bool(args.seeds), args.list, bool(args.cancel)].count(True) != 1:
        raise MolvaError("Give seeds to crawl, or --list, or --cancel.")
    client = Client(args.url)
    if args.list:
        write_rows(client.items("/v1/crawls"))
        return 0
    if args.cancel:
        client.request("DELETE", f"/v1/crawls/{quote(args.cancel)}")
        return 0
    request = {name: getattr(args, name) for name in _REQUEST if getattr(args, name) is not None}
    status = client.request("POST", "/v1/crawls", request)
    if args.wait:
        print(f"Crawl {status['id']} goes on if you leave; `molva crawl --cancel` stops it.", file=sys.stderr)
        status = _follow(client, status["id"])
        client.settle()
        for failure in status["failures"]:
            print(f"{failure['url']}: {failure['reason']}: {failure['detail']}", file=sys.stderr)
    write_rows([status])
    return 1 if args.wait and not status["pages"] and status["round"] == 1 else 0


def _follow(client: "Client", crawl: str) -> dict[str, Any]:
    from topics.errors import MolvaError

    answered = shown = time.monotonic()
    while True:
        try:
            status: dict[str, Any] = client.get(f"/v1/crawls/{crawl}")
        except MolvaError:
            if time.monotonic() - answered > _TIMEOUT:
                raise
        else:
            answered, ended = time.monotonic(), status["state"] != "running" or status["round"] > 1
            if ended or answered - shown > 5:
                shown = answered
                counts = [f"{outcome} {count}" for outcome, count in status["outcomes"].items()]
                print(", ".join([*counts, f"queued {status['queued']}"]), file=sys.stderr)
            if ended:
                return status
        time.sleep(0.25)


def _duration(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,9})([smhd]?)", text)):
        raise ArgumentTypeError(f"{text!r} is not a time such as 90s, 30m, 12h or 7d")
    return int(match[1]) * _SECONDS[match[2]]

"""Search the reviews, pages or objects of a running Molva.

examples:
  molva search sourdough
  molva search '"stale bread" -rye' --filter rating:1..2 --sort=-published_at
  molva search bakery --type object --limit 500 --format csv
"""

import html
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from ops.files.options import add_format
from ops.options import add_url

_SHOWN = {
    "review": ("rating", "object_name"),
    "page": ("title",),
    "object": ("name", "city", "address"),
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", help="the query; with none, all that passes the filters")
    parser.add_argument("--type", type=lambda text: text.removesuffix("s"), choices=tuple(_SHOWN), default="review")
    parser.add_argument("--filter", action="append", metavar="FIELD:VALUE", help="or FIELD:LOW..HIGH; may be repeated")
    parser.add_argument("--status", help="of reviews, or `any` (default: published)")
    parser.add_argument("--sort", metavar="FIELD", help="--sort=-FIELD for the greatest first (default: by score)")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many hits (default: %(default)s)")
    parser.add_argument("--near", metavar="LAT,LON", help="prefer what is close to this point")
    parser.add_argument("--exact", dest="correct", action="store_const", const="false", help="correct no word")
    parser.add_argument("--explain", action="store_const", const=True, help="break each score down")
    add_format(parser)
    add_url(parser)


def run(args: Namespace) -> None:
    from ops.files.writer import chosen_format, write_rows

    hits = _hits(args)
    if chosen_format(args.format) != "ndjson":
        hits = (_flat(hit, args.type) for hit in hits)
    write_rows(hits, args.format)


def _hits(args: Namespace) -> Iterator[dict[str, Any]]:
    from ops.client import Client

    client, left, cursor = Client(args.url), args.limit, None
    query = {name: getattr(args, name) for name in ("type", "filter", "status", "sort", "near", "correct", "explain")}
    while True:
        found = client.get("/v1/search", q=" ".join(args.words) or None, limit=min(left, 100), cursor=cursor, **query)
        if cursor is None:
            print(f"{found['total']:,} found", file=sys.stderr)
            for one in found["corrections"]:
                print(f"{one['typed']} was read as {', '.join(one['corrected'])}", file=sys.stderr)
        yield from found["hits"]
        left -= len(found["hits"])
        if not (left and (cursor := found["next"])):
            return


def _flat(hit: dict[str, Any], kind: str) -> dict[str, Any]:
    """A hit as a person reads it."""
    row = {"id": hit["id"], "score": round(hit["score"], 2)} | {name: hit["fields"].get(name) for name in _SHOWN[kind]}
    if kind == "object":
        row |= {"rating": hit["rating"]["average"], "reviews": hit["rating"]["reviews"]}
    else:
        row["text"] = html.unescape(re.sub("</?mark>", "", hit["snippet"] or "")) or hit["fields"].get("text")
    return row | ({"explanation": hit["explanation"]} if hit["explanation"] else {})

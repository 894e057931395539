"""Importing and listing links."""

import asyncio
from collections.abc import Iterable, Iterator

import msgspec

from processors.rank.edges import read_address, read_links
from sinks.api.http.batches import Batch, Rejected, RejectedLines, numbered_events
from sinks.api.route import Listing, Paging, Problem, Route
from sinks.api.service import Receipt, Service
from sinks.links.backlinks import Backlink
from sinks.links.metrics import SKIPPED
from topics.errors import Refused
from topics.events import parse_json


class ImportReceipt(Receipt):
    skipped: list[Rejected]  # single links, whose sources were accepted without them
    skipped_count: int


async def import_links(service: Service, query: Batch, body: bytes) -> ImportReceipt:
    """Replace the imported links of sources, each a JSON object with `source` and `links`. No links deletes them."""
    if not body.strip():
        raise Problem(400, "body: holds no source")
    rejected, skipped = RejectedLines(query.max_rejected), RejectedLines(query.max_rejected)
    rows = await asyncio.to_thread(numbered_events, body)
    receipt = await service.publish("decision", _decisions(rows, rejected, skipped), rejected)
    SKIPPED.inc(skipped.count)
    return ImportReceipt(**msgspec.structs.asdict(receipt), skipped=skipped.listed, skipped_count=skipped.count)


def links(service: Service, query: Paging) -> Listing[Backlink]:
    """All links, by source. A page of the listing ends with a whole source, so it may exceed the limit."""
    found: list[Backlink] = []
    for source, own in service.links().pages(query.cursor or ""):
        if own and len(found) >= query.limit:
            return Listing(found, found[-1].source)
        found += [Backlink(source, link.target, link.anchor, link.rel) for link in own]
    return Listing(found, None)


def _decisions(
    rows: Iterable[tuple[int, bytes]], rejected: RejectedLines, skipped: RejectedLines
) -> Iterator[tuple[int, object]]:
    for line, given in rows:
        try:
            row = parse_json(given)
            if not isinstance(row, dict):
                raise Refused("invalid_event", "must be a JSON object")
            source, (kept, reasons) = read_address(row.get("source"), "source"), read_links(row.get("links"))
            if reasons and not kept:  # that is no wish to delete
                raise Refused("invalid_link", reasons[0])
        except Refused as refusal:
            rejected.add(line, refusal.detail)
        else:
            value = {"links": [{k: v for k, v in msgspec.structs.asdict(link).items() if v} for link in kept]}
            state = {"value": value} if kept else {"deleted": True}
            for reason in reasons:
                skipped.add(line, reason)
            yield line, {"id": f"edges/{source}", "updated_at": row.get("updated_at"), **state}


ROUTES = [Route("POST", "/v1/links", import_links, status=202, scope="write"), Route("GET", "/v1/links", links)]

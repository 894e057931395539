"""Sending rows to the query service."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from ops.client import Client
from ops.files.reader import Rejections
from topics.errors import MolvaError
from topics.events import SNAPSHOT

_CHUNK_ROWS, _CHUNK_BYTES = 2000, 2 * 2**20
_SHRINK = 0.2  # the share of a source that a snapshot may delete unforced


def publish_rows(
    client: Client, kinds: str, rows: Iterable[tuple[int, dict[str, Any]]], path: str, rejections: Rejections
) -> int:
    """Returns how many rows were accepted."""
    accepted = 0
    for chunk in _chunks(rows):
        body = b"\n".join(event for _, event in chunk)
        receipt = client.request("POST", f"/v1/{kinds}", body, max_rejected=len(chunk))
        accepted += receipt["accepted"]
        for rejected in receipt["rejected"]:
            rejections.add(path, chunk[rejected["line"] - 1][0], rejected["reason"])
    return accepted


def publish_snapshot(
    client: Client, rows: Iterable[tuple[int, dict[str, Any]]], args: Namespace, rejections: Rejections
) -> tuple[int, int]:
    """Publish a source's whole file, then delete the records that it lacks. Returns how many of each."""
    source = (args.source or "").strip()
    if not source or args.kind == "pages":
        raise MolvaError("--snapshot needs --source, and a file of objects or reviews.")
    listed = set[str]()

    def noted() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, row in rows:
            if str(row.get("source")).strip() == source:
                listed.add(f"{source}:{str(row.get('id')).strip()}")
                row[SNAPSHOT] = True
            yield line, row

    # Listed beforehand, so that what others publish meanwhile is safe and new records hide no shrink.
    client.settle()
    held = client.items("/v1/records", source=source) if args.kind == "objects" else client.items("/v1/reviews")
    before = {record["id"] for record in held if record.get("source") == source}
    accepted = publish_rows(client, args.kind, noted(), args.file, rejections)
    lacking = sorted(before - listed)
    if lacking and not args.force and (rejections.count or len(lacking) > max(_SHRINK * len(before), bool(listed))):
        cause = f"{rejections.count} rows were rejected and " if rejections.count else ""
        raise MolvaError(
            f"{accepted} rows were published but nothing was deleted: {cause}{args.file} lacks {len(lacking)} of the "
            f"{len(before)} records of {source}. If it is complete, add --force."
        )
    deletes = ((0, {"id": key, "deleted": True}) for key in lacking)
    return accepted, publish_rows(client, args.kind, deletes, args.file, rejections)


def _chunks(rows: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[list[tuple[int, bytes]]]:
    chunk, size = list[tuple[int, bytes]](), 0
    for line, row in rows:
        chunk.append((line, orjson.dumps(row)))
        size += len(chunk[-1][1])
        if len(chunk) >= _CHUNK_ROWS or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk

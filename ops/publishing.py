"""Sending rows to the query service."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from ops.client import Client
from ops.files.reader import Rejections

_CHUNK_ROWS, _CHUNK_BYTES = 2000, 2 * 2**20


def publish_rows(
    client: Client, kinds: str, rows: Iterable[tuple[int, dict[str, Any]]], path: str, rejections: Rejections
) -> int:
    """Returns how many rows were accepted."""
    accepted = 0
    for chunk in _chunks(rows):
        receipt = client.request("POST", f"/v1/{kinds}", b"\n".join(event for _, event in chunk))
        accepted += receipt["accepted"]
        for rejected in receipt["rejected"]:
            rejections.add(path, chunk[rejected["line"] - 1][0], rejected["reason"])
    return accepted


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

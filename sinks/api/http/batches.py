"""Splitting a request's body into events, and listing those that were rejected."""

import codecs
import io
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Annotated

import msgspec

from sinks.api.route import Query
from topics.validation.json_values import item_ends

MAX_REJECTED = 100


class Batch(Query):
    max_rejected: Annotated[
        int, msgspec.Meta(ge=0, le=10_000, description="How many rejected lines to list. All are counted.")
    ] = MAX_REJECTED


class Rejected(msgspec.Struct):
    line: int
    reason: str


class RejectedLines:
    """Counts every rejected line and keeps the first few, so that an answer stays small whatever the body held."""

    def __init__(self, most: int = MAX_REJECTED) -> None:
        self._most, self.count = most, 0
        self.listed: list[Rejected] = []

    def add(self, line: int, reason: str) -> None:
        self.count += 1
        if len(self.listed) < self._most:
            self.listed.append(Rejected(line, reason))


def numbered_events(body: bytes) -> Iterator[tuple[int, bytes]]:
    """The events of a body that holds one JSON object, an array of them, or one on each line.

    They are not parsed here, so that a fault in one costs no other. An array's events are numbered from 1.
    """
    body = body.removeprefix(codecs.BOM_UTF8)
    whole = body.strip()
    events: Iterable[bytes]
    if whole.startswith(b"[") and whole.endswith(b"]") and (ends := _ends_if_one_value(whole)):
        events = (whole[before + 1 : end] for before, end in pairwise(chain([0], ends)))
    elif whole.startswith(b"{") and b"\n" in whole and _is_one_object(whole):
        events = [whole]
    else:
        events = io.BytesIO(body)
    return ((number, event) for number, event in enumerate(map(bytes.strip, events), 1) if event)


def _is_one_object(body: bytes) -> bool:
    """Tells an object that is spread over lines from NDJSON, even if the object is not valid JSON."""
    try:
        msgspec.json.decode(body, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return b"\n{" not in body and bool(_ends_if_one_value(body))
    return True


def _ends_if_one_value(body: bytes) -> Sequence[int]:
    try:
        ends = array("q", item_ends(body.decode("latin-1"), 0))  # a character for each byte, whatever the bytes are
    except EOFError:
        return ()
    return ends if ends[-1] == len(body) - 1 else ()

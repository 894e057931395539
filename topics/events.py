"""From an input event to a versioned change of one record."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec
import orjson

from topics.decisions import Decision, decision_id, read_decision
from topics.errors import Refused
from topics.objects import Object, read_object
from topics.packing import digest, pack
from topics.pages import Page, PageText, page_id, read_page
from topics.reviews import Review, read_review
from topics.validation.fields import identifier, instant, invalid, iso, microseconds, present, public_id
from topics.validation.json_values import MAX_DEPTH, check_value

Kind = Literal["page", "review", "object", "decision"]
Record = Page | PageText | Review | Object | Decision

FUTURE_MS = 24 * 3600 * 1000
SNAPSHOT = "_snapshot"
"""The field that marks an event as a row of its source's full listing, so that the record exists."""

POSTED = "_posted"
"""The field that marks a review as just written by its author, so that it shows as pending while it is checked."""

_READERS: dict[Kind, tuple[Callable[[dict[str, Any]], str], Callable[[dict[str, Any]], Record | None]]] = {
    "page": (page_id, read_page),
    "review": (public_id, read_review),
    "object": (public_id, read_object),
    "decision": (decision_id, read_decision),
}


class Version(NamedTuple):
    """What an event says of itself. `processors/records/conflicts.py` decides which of two versions wins."""

    time: int  # in microseconds: the event's date, or else when Kafka received it
    deleted: bool
    sequence: int  # an undated event's offset
    digest: int


Position = tuple[int, int]
"""When Kafka received an event: the time in milliseconds, then the offset."""

NEVER: Position = (0, 0)


class Arrival(msgspec.Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """How a version was received. It is stored and copied with the version, so a replay keeps its place in the order.

    Versions from format 1 have the defaults.
    """

    received: Position = NEVER
    undated: bool = False
    first: Position = NEVER  # when an earlier event with the same date was received, if there was one
    listed: Position = NEVER  # when a snapshot last held the record
    revived: Position = NEVER  # when a snapshot last brought the record back from a delete
    replayed: bool = False  # it came back from the dead letters
    postdated: tuple[str, int] | None = None  # a review's `published_at` that lay ahead, and when it first came, in ms
    posted: bool = False  # its author is waiting to see it


class Trace(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Hashes of a text that is gone. Once its review is erased, they keep the copies from being published."""

    time: int  # of the version that had the text
    digest: int  # of the text's letters
    sketch: bytes
    source: str | None
    date: str | None
    written: int  # what an author's erasure is compared with
    author: str | None  # forgotten on erasure
    erased: bool


class Past(NamedTuple):
    """An earlier version of an object."""

    version: Version
    record: Object


class Change(msgspec.Struct, array_like=True, omit_defaults=True):
    """One version of a record, or of its absence."""

    kind: Kind
    id: str
    version: Version
    record: Record | None
    origin: str = ""  # the page on which the record was found
    arrival: Arrival = Arrival()
    traces: tuple[Trace, ...] = ()  # of a review's replaced, deleted and erased versions
    withheld: tuple[str, ...] = ()  # the ids of the reviews that were erased from this version of a page
    erased_words: tuple[tuple[str, int], ...] = ()  # of any version of a page: an erased id, and a digest of its words
    history: tuple[Past, ...] = ()  # of an object; see `processors/records/histories.py`

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


class Redaction(NamedTuple):
    """Asks extract to take an erased review off the version of a page that it was found on."""

    review: str
    time: int
    arrival: Arrival


def parse_json(data: bytes | str) -> Any:
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise Refused("invalid_json", f"not JSON: {error.msg} at character {error.pos + 1}") from None
    # orjson refuses numbers that are not finite, and text with few brackets cannot nest deep.
    if isinstance(value, dict | list) and (isinstance(data, str) or data.count(b"{") + data.count(b"[") > MAX_DEPTH):
        check_value(value)
    return value


def read_event(kind: Kind, event: object, received_ms: int, offset: int = 0) -> Change:
    """Validate an event, or raise Refused with the name of the field at fault."""
    if not isinstance(event, dict):
        raise invalid("event", "must be a JSON object")
    fields = present(event)
    if "source" in fields:
        fields["source"] = identifier(fields["source"], "source")
    time, sequence = received_ms * 1000, offset
    undated = "updated_at" not in fields and "fetched_at" not in fields
    if not undated:
        dated = "updated_at" if "updated_at" in fields else "fetched_at"
        moment = instant(fields[dated], dated)
        time, sequence, fields[dated] = microseconds(moment), 0, iso(moment)
        if time > (received_ms + FUTURE_MS) * 1000:
            raise invalid(dated, "lies more than a day in the future, so no later edit could replace it")
    identify, read = _READERS[kind]
    key = identify(fields)
    listed, posted = _take_flag(fields, SNAPSHOT), _take_flag(fields, POSTED)
    record = None if _take_flag(fields, "deleted") else read(fields)
    published = (isinstance(record, Review) and record.published_at) or ""
    if published > _in_iso(received_ms // 60_000, FUTURE_MS):
        raise invalid("published_at", "lies in the future")
    received = (received_ms, offset)
    postdated = (published, received_ms) if published > _in_iso(received_ms // 60_000, 0) else None
    listed_at = received if listed and record else NEVER
    arrival = Arrival(received, undated, listed=listed_at, postdated=postdated, posted=posted)
    return Change(kind, key, Version(time, record is None, sequence, digest(pack(record))), record, "", arrival)


@lru_cache(maxsize=16)
def _in_iso(minute: int, later_ms: int) -> str:
    return iso(datetime.fromtimestamp(minute * 60 + later_ms / 1000, UTC))


def _take_flag(fields: dict[str, Any], name: str) -> bool:
    value = fields.pop(name, False)
    try:
        return value is not False and msgspec.convert(value, bool, strict=False)
    except msgspec.ValidationError:
        raise invalid(name, "must be true or false") from None

"""Listing, showing and replaying dead letters."""

from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

import msgspec
import orjson

from sinks.api.monitor import Filed
from sinks.api.route import Listing, Paging, Problem, Query, Read, Route
from sinks.api.service import Service
from sinks.api.visibility import sees_everything
from topics.validation.fields import iso

_MOST_COUNTED = 1000
_PLACE = r"[0-9]{1,4}-[0-9]{1,18}"
LetterId = Annotated[str, msgspec.Meta(pattern=f"^{_PLACE}$")]


class Selection(Paging):
    stage: str | None = None
    reason: str | None = None
    cursor: Annotated[str, msgspec.Meta(pattern=f"^{_PLACE}(,{_PLACE})*$")] | None = None


class OneLetter(Read, kw_only=True):
    id: LetterId


class Letter(msgspec.Struct):
    id: str
    time: str
    stage: str
    reason: str
    detail: str
    topic: str
    partition: int
    offset: int
    truncated: bool
    event: str | None  # the id or URL in its payload, for a moderator


class WholeLetter(Letter):
    payload: bytes


class Kind(msgspec.Struct):
    stage: str
    reason: str
    count: int


class Counts(msgspec.Struct):
    total: int
    capped: bool  # only the newest 1,000 are counted
    kinds: list[Kind]


class Replay(msgspec.Struct, forbid_unknown_fields=True):
    ids: Annotated[list[LetterId], msgspec.Meta(min_length=1, max_length=1000)]


class Skipped(msgspec.Struct):
    id: str
    reason: str


class Replayed(msgspec.Struct):
    replayed: int
    skipped: list[Skipped]


def dead_letters(service: Service, query: Selection) -> Listing[Letter]:
    """The events that could not be processed, newest first, without their payloads."""
    before, items = dict(map(_place, query.cursor.split(","))) if query.cursor else {}, list[Letter]()
    for filed in service.monitor.letters(dict(before)):
        if query.stage in (None, filed.letter.stage) and query.reason in (None, filed.letter.reason):
            if len(items) == query.limit:
                return Listing(items, ",".join(f"{partition}-{offset}" for partition, offset in before.items()))
            items.append(_summary(filed))
        before[filed.partition] = filed.offset
    return Listing(items, None)


def counts(service: Service, query: Read) -> Counts:
    """How many dead letters Kafka holds, by stage and reason. A replayed one stays until it expires."""
    found = [(f.letter.stage, f.letter.reason) for f in islice(service.monitor.letters({}), _MOST_COUNTED + 1)]
    kinds = [Kind(*kind, count) for kind, count in Counter(found[:_MOST_COUNTED]).most_common()]
    return Counts(min(len(found), _MOST_COUNTED), len(found) > _MOST_COUNTED, kinds)


def dead_letter(service: Service, query: OneLetter) -> WholeLetter:
    """One dead letter, with its payload in base64."""
    if filed := service.monitor.letter(*_place(query.id)):
        return WholeLetter(**msgspec.structs.asdict(_summary(filed)), payload=filed.letter.payload)
    raise Problem(404, f"There is no dead letter {query.id}.")


def replay(service: Service, query: Query, body: Replay) -> Replayed:
    """Put dead letters back into the flow under their old versions, so that none undoes a later edit."""
    found = {key: filed.letter for key in body.ids if (filed := service.monitor.letter(*_place(key)))}
    reasons: dict[str, str | None] = dict.fromkeys(body.ids, "there is no such dead letter")
    reasons.update(zip(found, service.monitor.replay(list(found.values())), strict=True))
    skipped = [Skipped(key, reason) for key, reason in reasons.items() if reason]
    return Replayed(len(reasons) - len(skipped), skipped)


def _place(key: str) -> tuple[int, int]:
    partition, _, offset = key.partition("-")
    return int(partition), int(offset)


def _summary(filed: Filed) -> Letter:
    time, it = iso(datetime.fromtimestamp(filed.time // 1000, UTC)), filed.letter
    detail = it.detail if sees_everything() else "Shown with the scope moderate, since it may quote the event."
    event = _event_id(it.payload) if sees_everything() else None
    return Letter(filed.id, time, it.stage, it.reason, detail, it.topic, it.partition, it.offset, it.truncated, event)


def _event_id(payload: bytes) -> str | None:
    try:
        event = orjson.loads(payload)
    except orjson.JSONDecodeError:
        return None
    if not isinstance(event, dict) or (own := event.get("id", event.get("url"))) is None:
        return None
    return (f"{event['source']}:{own}" if "id" in event and event.get("source") else str(own))[:200]


ROUTES = [
    Route("GET", "/v1/dead-letters", dead_letters),
    Route("GET", "/v1/dead-letters/counts", counts),
    Route("GET", "/v1/dead-letters/{id}", dead_letter, scope="admin"),
    Route("POST", "/v1/dead-letters/replay", replay, status=202, scope="admin"),
]

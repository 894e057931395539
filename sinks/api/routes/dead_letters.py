"""Listing, showing and replaying dead letters."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec

from sinks.api.monitor import Filed
from sinks.api.route import Listing, Paging, Problem, Query, Read, Route
from sinks.api.service import Service
from sinks.api.visibility import sees_everything
from topics.validation.fields import iso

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


class WholeLetter(Letter):
    payload: bytes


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
    return Letter(filed.id, time, it.stage, it.reason, detail, it.topic, it.partition, it.offset, it.truncated)


ROUTES = [
    Route("GET", "/v1/dead-letters", dead_letters),
    Route("GET", "/v1/dead-letters/{id}", dead_letter, scope="admin"),
    Route("POST", "/v1/dead-letters/replay", replay, status=202, scope="admin"),
]

"""The history of people's decisions on reviews, links and pairs, and withdrawing any of them."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec

from sinks.api.http.batches import RejectedLines
from sinks.api.route import ById, Listing, Named, Paging, Problem, Route, first_page
from sinks.api.service import Receipt, Service
from sinks.api.services.moderation import Version, deciding
from sinks.identity.history import EVERYTHING, group_of, past_group, time_of
from sinks.identity.reader import Identity
from topics.internal.identity import Note, pair_of
from topics.packing import digest, from_token, pack, to_token
from topics.validation.fields import iso

_SINGLE, _GROUPS = ("moderation", "link", "pair"), ("incident", "mention")


class History(Paging):
    review: Annotated[str | None, msgspec.Meta(description="Only those on this review.")] = None
    object: Annotated[str | None, msgspec.Meta(description="Only those on a cluster, by any member's id.")] = None


class Withdrawal(Named):
    version: Version | None = None


class Standing(msgspec.Struct):
    """`id` is `moderation/REVIEW`, `link/REVIEW` or `pair/["A","B"]`, or for a group `incident/ID` or `mention/ID`."""

    id: str
    action: Literal["publish", "hide", "link", "unlink", "same", "different"]
    review: str | None  # of a group, one of its reviews
    reviews: int | None  # how many were decided together
    objects: list[str]
    incident: str | None
    reason: str | None
    moderator: str | None
    key: str | None  # the name of the API key that decided
    decided_at: str
    version: str


def history(service: Service, query: History) -> Listing[Standing]:
    """The decisions that stand, the newest first. One on a whole incident or group of reviews is listed once."""
    about = [f"review/{query.review}"] if query.review else []
    if query.object:
        cluster = service.documents().cluster_of(query.object)
        about += [f"object/{key}" for key in ((*cluster.members, *cluster.former_ids) if cluster else [query.object])]
    try:
        after = from_token(query.cursor).decode() if query.cursor else None
    except ValueError:
        raise Problem(400, "cursor: is not the `next` of an earlier answer", parameter="cursor") from None
    rows = _entries(service.identity(), about or [EVERYTHING], after, grouped=not query.review)
    page = first_page(rows, query.limit, lambda row: to_token(row[0].encode()))
    return Listing([standing for _, standing in page.items], page.next)


def decision(service: Service, query: ById) -> Standing:
    """A decision that stands."""
    if found := next(_notes(service.identity(), query.id), None):
        return _standing(query.id, *found)
    raise Problem(404, f"No decision {query.id!r} stands.")


async def withdraw(service: Service, query: Withdrawal) -> Receipt:
    """Withdraw a decision, and leave what it concerned to the rules again."""
    async with deciding(service, settled=True):
        notes = await asyncio.to_thread(list, _notes(service.identity(), query.id))
        # An incident may have been decided on several times, as more reviews joined it.
        names = [name for name, note in notes if query.version in (None, _standing(query.id, name, note).version)]
        if not names and query.version:
            raise Problem(409, "Someone has withdrawn that decision, or decided again. Read it again.", version=None)
        if not names:
            raise Problem(404, f"No decision {query.id!r} stands.")
        events = ({"id": name, "deleted": True} for name in names)
        return await service.publish("decision", enumerate(events, 1), RejectedLines())


def _entries(
    identity: Identity, about: list[str], after: str | None, *, grouped: bool
) -> Iterator[tuple[str, Standing]]:
    rows = identity.history(about, after)
    while row := next(rows, None):
        cursor, name, note = row
        if group := group_of(name, note) if grouped else None:
            rows = identity.history(about, cursor := past_group(cursor))
        yield cursor, _standing(group or name, name, note)


def _notes(identity: Identity, decision_id: str) -> Iterator[tuple[str, Note]]:
    """The stored decisions behind an id, the newest first."""
    if (kind := decision_id.partition("/")[0]) in _GROUPS:
        yield from ((name, note) for _, name, note in identity.history([decision_id], None))
    elif kind in _SINGLE and (note := identity.note(decision_id)):
        yield decision_id, note


def _standing(decision_id: str, name: str, note: Note) -> Standing:
    (kind, _, subject), given, moment = name.partition("/"), note.attributes | note.value, time_of(note)
    texts = {field: value for field, value in given.items() if isinstance(value, str)}
    objects = [texts["object_id"]] if "object_id" in texts else []
    if kind == "pair":
        action, objects = "same" if given["same"] else "different", list(pair_of(subject))
    else:
        action = given["action"] if kind == "moderation" else "link" if objects else "unlink"
    together = given.get("together") if decision_id != name else None
    return Standing(
        decision_id,
        action,  # type: ignore[arg-type]
        None if kind == "pair" else subject,
        together if type(together) is int else None,
        objects,
        texts.get("incident"),
        texts.get("reason") or texts.get("note"),
        texts.get("moderator"),
        texts.get("key"),
        iso(datetime.fromtimestamp(moment // 10**6, UTC)),
        f"{digest(pack([moment, action, objects])):016x}",
    )


ROUTES = [
    Route("GET", "/v1/decisions", history, scope="moderate"),
    Route("GET", "/v1/decisions/{id}", decision, scope="moderate"),
    Route("DELETE", "/v1/decisions/{id}", withdraw, status=202, scope="moderate"),
]

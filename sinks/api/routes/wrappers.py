"""Wrappers, and reading pages again."""

import uuid
from typing import Annotated, Any

import msgspec

from processors.extraction.wrappers.model import NAME, read_wrapper
from sinks.api.route import ById, Named, Problem, Query, Read, Route
from sinks.api.service import Receipt, Service
from sinks.collect.sink import CollectSink

_TIMEOUT = 600


class NamedWrapper(msgspec.Struct):
    id: str
    wrapper: dict[str, Any]


class Wrappers(msgspec.Struct):
    items: list[NamedWrapper]


class Reextraction(msgspec.Struct, forbid_unknown_fields=True):
    url: Annotated[str, msgspec.Meta(pattern=r"^(http|\*)", max_length=2048, description="* is any text.")] = "*"


def list_wrappers(service: Service, query: Read) -> Wrappers:
    """The wrappers at work."""
    return Wrappers([NamedWrapper(*row) for row in service.sink(CollectSink).wrappers().scan()])


def get_wrapper(service: Service, query: ById) -> NamedWrapper:
    """One wrapper."""
    if (wrapper := service.sink(CollectSink).wrappers().get(query.id)) is None:
        raise Problem(404, f"There is no wrapper {query.id!r}.")
    return NamedWrapper(query.id, wrapper)


async def put_wrapper(service: Service, query: Named, body: dict[str, Any]) -> Receipt:
    """Add or replace a wrapper, given as the JSON form of its file. The pages that it covers are read again."""
    if not NAME.fullmatch(query.id):
        raise Problem(400, "id: a wrapper's name has up to 100 Latin letters, digits, dots, dashes and underscores")
    read_wrapper(body)
    return await _decide(service, {"id": f"wrapper/{query.id}", "value": body})


async def delete_wrapper(service: Service, query: Named) -> Receipt:
    """Remove a wrapper, and the reviews that only it found."""
    await service.gateway.settle(None, _TIMEOUT)
    get_wrapper(service, ById(id=query.id))
    return await _decide(service, {"id": f"wrapper/{query.id}", "deleted": True})


async def reextract(service: Service, query: Query, body: Reextraction) -> Receipt:
    """Read the stored pages again: all of them, or those whose URL fits a pattern."""
    return await _decide(service, {"id": f"reextract/{body.url}", "value": {"run": uuid.uuid4().hex}})


async def _decide(service: Service, decision: dict[str, Any]) -> Receipt:
    """These decisions flow upstream, to extraction. The token is that of a second write, made once they are there."""
    await service.publish_one("decision", decision)
    await service.gateway.settle(None, _TIMEOUT)
    return await service.publish_one("decision", {"id": "reextract/none", "deleted": True})


ROUTES = [
    Route("GET", "/v1/wrappers", list_wrappers),
    Route("GET", "/v1/wrappers/{id}", get_wrapper),
    Route("PUT", "/v1/wrappers/{id}", put_wrapper, status=202, scope="admin"),
    Route("DELETE", "/v1/wrappers/{id}", delete_wrapper, status=202, scope="admin"),
    Route("POST", "/v1/reextract", reextract, status=202, scope="admin"),
]

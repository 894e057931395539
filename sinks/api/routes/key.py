"""The caller's own key."""

from typing import get_args

import msgspec

from sinks.api.access import caller
from sinks.api.keys import Scope
from sinks.api.route import Read, Route
from sinks.api.service import Service


class OwnKey(msgspec.Struct):
    name: str | None  # null in a service without keys
    scopes: list[Scope]  # with those that they include
    sources: list[str]  # that it may write; empty for any
    rate: float | None  # requests a second


async def own_key(service: Service, query: Read) -> OwnKey:
    """The name and the rights of the key that calls."""
    if not (key := caller.get()):
        return OwnKey(None, list(get_args(Scope)), [], None)
    return OwnKey(key.name, list(filter(key.allows, get_args(Scope))), list(key.sources), key.rate or None)


ROUTES = [Route("GET", "/v1/key", own_key, scope="any")]

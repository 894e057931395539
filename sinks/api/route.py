"""How a route is declared. Its annotations give both the parsing of its parameters and its OpenAPI entry."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Annotated, Any, Generic, Literal, TypeVar, get_type_hints

import msgspec

from sinks.api.keys import Scope

T = TypeVar("T")

Limit = Annotated[int, msgspec.Meta(ge=1, le=1000, description="How many to return at most.")]


class Query(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The parameters in a request's path and query string."""


class Read(Query, kw_only=True):
    after: Annotated[str | None, msgspec.Meta(description="A write's token: the answer shows at least that write.")] = (
        None
    )


class ById(Read, kw_only=True):
    id: str


class Named(Query):
    """What a write is aimed at."""

    id: str


class Paging(Read):
    limit: Limit = 100
    cursor: str | None = None


class Listing(msgspec.Struct, Generic[T]):
    items: list[T]
    next: str | None


def first_page(rows: Iterable[T], limit: int, cursor_of: Callable[[T], str] = attrgetter("id")) -> Listing[T]:
    """The first rows, with the cursor of the last one if more follow."""
    found = list(islice(rows, limit + 1))
    return Listing(found[:limit], cursor_of(found[-2]) if len(found) > limit else None)


class Problem(Exception):
    """An answer other than success, sent as an RFC 9457 problem document."""

    def __init__(self, status: int, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.status, self.detail, self.extra = status, detail, extra


@dataclass(frozen=True)
class Route:
    """A handler takes `service` and `query`, and may take `body`, parsed as annotated, and the aiohttp `request`.

    It returns a value to encode, or a ready response. A plain function runs in a thread, so that it holds up no other
    request; a coroutine runs on the event loop and must be quick.
    """

    method: Literal["GET", "POST", "PUT", "DELETE"]
    path: str
    handler: Callable[..., Any]
    status: int = 200
    scope: Literal["open", "any"] | Scope = "read"  # who may call it: all, any key, or the keys with a scope

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.handler) or ""

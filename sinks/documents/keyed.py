"""Reading records by id, from whichever store holds them."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")


class Keyed(Protocol[T]):
    def get(self, key: str) -> T | None: ...
    def get_many(self, keys: Iterable[str]) -> list[T | None]: ...

    def scan(self, *, after: str | None = None) -> Iterator[tuple[str, T]]:
        """In the order of their ids."""

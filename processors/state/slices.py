"""Working through a batch a little at a time, so that the objects made on the way stay in the processor's cache."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

SIZE = 256

RESCAN_SLICE = 1000
"""How many rows one step of a rescan covers. Each step commits with the batch of events beside it."""


def slices(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + SIZE] for start in range(0, len(items), SIZE))

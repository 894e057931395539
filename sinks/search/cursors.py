"""Search-after cursors. One holds the last hit's sort value and key, so it works on any replica and after any write."""

import math
import struct
from typing import NamedTuple

from sinks.search.errors import BadParameter
from topics.packing import from_token, to_token

_FORM = struct.Struct(">dq?II")


class Place(NamedTuple):
    """Hits come by falling value and then by rising key, and closed objects after all others."""

    value: float = math.inf
    key: int = -1
    closed: bool = False


def write_cursor(place: Place, query: int, generation: str) -> str:
    return to_token(_FORM.pack(*place, query & 0xFFFFFFFF, int(generation[:8], 16)))


def read_cursor(text: str, query: int, generation: str) -> Place:
    try:
        value, key, closed, its_query, its_generation = _FORM.unpack(from_token(text))
    except (ValueError, struct.error):
        raise BadParameter("cursor", "is not the `next` of an earlier answer") from None
    if its_generation != int(generation[:8], 16):
        raise BadParameter("cursor", "is stale, as the index rules have changed: start from the first page")
    if its_query != query & 0xFFFFFFFF:
        raise BadParameter("cursor", "belongs to a search with other words, filters or sorting")
    return Place(value, key, closed)

"""Search-after cursors. One holds the last hit's sort value and key, so it works on any replica and after any write."""

import base64
import math
import struct

from sinks.search.query.errors import BadParameter

_FORM = struct.Struct(">dqII")

START = (math.inf, -1)


def write_cursor(value: float, key: int, query: int, generation: str) -> str:
    return base64.urlsafe_b64encode(_FORM.pack(value, key, query & 0xFFFFFFFF, int(generation[:8], 16))).decode()


def read_cursor(text: str, query: int, generation: str) -> tuple[float, int]:
    try:
        value, key, its_query, its_generation = _FORM.unpack(base64.urlsafe_b64decode(text))
    except (ValueError, struct.error):
        raise BadParameter("cursor", "is not the `next` of an earlier answer") from None
    if its_generation != int(generation[:8], 16):
        raise BadParameter("cursor", "is stale, as the index rules have changed: start from the first page")
    if its_query != query & 0xFFFFFFFF:
        raise BadParameter("cursor", "belongs to a search with other words, filters or sorting")
    return value, key

"""A replica's link tables at one moment, for one reading thread."""

import sys
from collections.abc import Iterator
from itertools import chain, islice

from processors.state.store import check_cursor
from processors.state.table import key_prefix
from sinks.links.backlinks import Backlink, Referrer, ReferrerOrder, Selection, backlinks_of
from sinks.links.reverse import BACKLINKS, COUNTS, LARGE_REFERRERS, REFERRERS, decode_count, decode_pair, size_key
from sinks.links.sources import SourceView

_BACKLINKS, _COUNTS, _REFERRERS, _LARGE = map(key_prefix, (BACKLINKS, COUNTS, REFERRERS, LARGE_REFERRERS))


class LinkView(SourceView):
    """The LinkReader over RocksDB."""

    def backlinks(self, selection: Selection, limit: int, after: bytes = b"") -> tuple[list[Backlink], bytes | None]:
        found: list[bytes] = []
        for prefix in selection.prefixes:
            found += self._keys(_BACKLINKS + prefix, _BACKLINKS + after, limit + 1 - len(found))
        found = [key[len(_BACKLINKS) :] for key in found]
        return backlinks_of(found[:limit]), found[limit - 1] if len(found) > limit else None

    def total(self, selection: Selection) -> int:
        return sum(self._count(_BACKLINKS + prefix) for prefix in selection.prefixes)

    def referrers(self, site: str, order: ReferrerOrder, limit: int, after: Referrer | None = None) -> list[Referrer]:
        prefix, last = f"{site}\0".encode(), after.site.encode() if after else b""
        if order == "site":
            return list(islice(self._referrers(_REFERRERS + prefix, _REFERRERS + prefix + last), limit))
        start = size_key(site.encode(), after.links, last) if after else b""
        large = self._referrers(_LARGE + prefix, _LARGE + start, len(size_key(b"", 0, b"")) - 1)
        rest = self._referrers(_REFERRERS + prefix, _REFERRERS + prefix + (last if after and after.links == 1 else b""))
        return list(islice(chain(large, (referrer for referrer in rest if referrer.links == 1)), limit))

    def count_referrers(self, site: str) -> int:
        return self._count(_REFERRERS + f"{site}\0".encode())

    def _count(self, prefix: bytes) -> int:
        cursor = self._cursor
        cursor.seek(key := _COUNTS + prefix)
        if cursor.valid() and cursor.key() == key:
            return decode_count(cursor.value())
        check_cursor(cursor)
        return len(self._keys(prefix))

    def _keys(self, prefix: bytes, after: bytes = b"", limit: int = sys.maxsize) -> list[bytes]:
        cursor, found = self._cursor, list[bytes]()
        cursor.seek(max(prefix, after + b"\0"))
        while len(found) < limit and cursor.valid() and (key := cursor.key()).startswith(prefix):
            found.append(key)
            cursor.next()
        check_cursor(cursor)
        return found

    def _referrers(self, prefix: bytes, after: bytes, digits: int = 0) -> Iterator[Referrer]:
        cursor = self._cursor
        cursor.seek(max(prefix, after + b"\0"))
        while cursor.valid() and (key := cursor.key()).startswith(prefix):
            yield Referrer(key[len(prefix) + digits :].decode(), *decode_pair(cursor.value()))
            cursor.next()
        check_cursor(cursor)

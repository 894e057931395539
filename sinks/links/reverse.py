"""Writing the reverse link tables: links by target, the sites that refer to each site, and the counts of both."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import repeat

import numpy as np

from processors.state.table import Table, Tables
from sinks.links.keys import LinkKeys, Origins
from sinks.links.sources import Edit, links_of
from topics.packing import decoder, pack

BACKLINKS = "to"
"""An empty row under the key of each link."""

REFERRERS = "referrers"
"""Under a site and a site that links to it, the number of those links and of the followed ones."""

LARGE_REFERRERS = "referrers-by-size"
"""The same under the site, the number of links and the referrer. Most referrers have one link, and are left out."""

COUNTS = "counts"
"""Under a prefix of the keys of another table, the number of its rows. See `_update_counts`."""

SAMPLE = 256

decode_pair: Callable[[bytes], tuple[int, int]] = decoder(tuple[int, int]).decode
decode_count: Callable[[bytes], int] = decoder(int).decode


def size_key(site: bytes, links: int, referrer: bytes) -> bytes:
    """The most links come first."""
    return b"%b\0%012d%b" % (site, 10**12 - 1 - links, referrer)


class ReverseTables:
    def __init__(self, tables: Tables) -> None:
        self._backlinks, self._counts = tables.table(BACKLINKS), tables.table(COUNTS)
        self._referrers, self._large = tables.table(REFERRERS), tables.table(LARGE_REFERRERS)
        self._origins, self._random = Origins(), np.random.default_rng()

    def apply(self, edits: list[Edit]) -> None:
        added, removed = LinkKeys(self._origins), LinkKeys(self._origins)
        for source, row, links in edits:
            if old := links_of(row):
                removed.add(source, set(old).difference(links))
            added.add(source, set(links).difference(old) if old else links)
        self._update_counts(self._backlinks, _difference(added.ranges, removed.ranges))
        self._backlinks.writes.update(zip(added.keys, repeat(b"")))
        self._backlinks.writes.update(zip(removed.keys, repeat(None)))
        self._update_referrers(
            _difference(added.pairs, removed.pairs), _difference(added.unfollowed_pairs, removed.unfollowed_pairs)
        )

    def _update_referrers(self, links: Mapping[bytes, int], unfollowed: Mapping[bytes, int]) -> None:
        keys, rows, growth = sorted(links), dict[bytes, bytes | None](), defaultdict[bytes, int](int)
        for key, old in zip(keys, self._referrers.get_many(keys), strict=True):
            before, followed = decode_pair(old) if old else (0, 0)
            after = before + links[key]
            row = rows[key] = pack((after, followed + links[key] - unfollowed.get(key, 0))) if after else None
            site, _, referrer = key.partition(b"\0")
            if before > 1:
                self._large.delete(size_key(site, before, referrer))
            if row and after > 1:
                self._large.put(size_key(site, after, referrer), row)
            if not (before and after):
                growth[site + b"\0"] += 1 if after else -1
        self._update_counts(self._referrers, growth)
        self._referrers.writes.update(rows)

    def _update_counts(self, table: Table, growth: Mapping[bytes, int]) -> None:
        """Call it before the rows are written.

        Most ranges have a few rows, which a read counts one by one. A stored count for each would double the writes.
        So each new row has one chance in SAMPLE to start the count of its range, which is exact from then on. A read
        thus walks SAMPLE rows on average at worst, and no answer depends on the chance.
        """
        prefixes = sorted(growth)
        keys = [table.prefix + prefix for prefix in prefixes]
        draws = self._random.integers(SAMPLE, size=len(keys)).tolist()
        for prefix, key, row, draw in zip(prefixes, keys, self._counts.get_many(keys), draws, strict=True):
            if row or draw < growth[prefix]:
                count = (decode_count(row) if row else sum(1 for _ in table.scan(prefix))) + growth[prefix]
                self._counts.writes[key] = pack(count) if count else None


def _difference(added: list[str], removed: list[str]) -> dict[bytes, int]:
    counts = Counter(added)
    counts.subtract(removed)
    return dict(zip(map(str.encode, counts), counts.values(), strict=True))

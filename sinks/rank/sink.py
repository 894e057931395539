"""The rank job's tables: the forward links, the sites that each page links to, and a hash of its signals in search."""

from collections.abc import Sequence
from typing import Any

from processors.state.store import Store
from sinks.links.sources import Edit, SiteCache, SourceSink
from sinks.rank.signals import SIGNALS, hash_of
from sinks.ranks.tables import RankTables
from topics.catalogue import PAGE_SIGNALS, RANK_INPUTS, RANKS
from topics.internal.links import is_followed
from topics.settings import Settings
from topics.topic import Topic

TARGET_SITES = "target-sites"
"""For each page that links to other sites: its site, the followed sites each after NUL, the rest each after byte 1."""


class RankSink(SourceSink):
    layout = 2

    def __init__(self, store: Store, settings: Settings) -> None:
        super().__init__(store, settings)
        self.ranks, self._sites = RankTables(store, self.tables), SiteCache()

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is PAGE_SIGNALS:
            hashes = {url.encode(): None if signals is None else hash_of(signals) for url, signals in records}
            self.tables.table(SIGNALS).writes.update(hashes)
        elif topic is RANKS or topic is RANK_INPUTS:
            self.ranks.apply(topic, records)
        else:
            super().apply(topic, records)

    def edited(self, edits: list[Edit]) -> None:
        """Finding a link's site is slow, so it is done once here and not for each generation."""
        writes, sites = self.tables.table(TARGET_SITES).writes, self._sites
        for source, _, links in edits:
            home, targets = sites[source.split("/", 3)[2]], [sites[link.target.split("/", 3)[2]] for link in links]
            followed = {site for site, link in zip(targets, links, strict=True) if is_followed(link.rel)} - {home}
            others = set(targets) - followed - {home}
            row = "\1".join(["\0".join([home, *followed]), *others])
            writes[source.encode()] = row.encode() if followed or others else None


SINK = RankSink

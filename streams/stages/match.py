"""Clusters the objects of this partition's catalogs, and links mentions to the clusters."""

from collections.abc import Callable, Sequence
from typing import Any, cast
from weakref import WeakSet

from prometheus_client import Gauge

from processors.matching.blocking.index import HELD_BYTES, Entry
from processors.matching.catalog import catalog_of
from processors.matching.clustering.clusters import Clusters, Outcome
from processors.matching.linking.mentions import Asking, Mentions, Waiting
from processors.matching.rescan import Rescan
from processors.state.settings import StorageSettings
from streams.stage import Context, RowChange, Stage
from topics.catalogue import IDENTITY, INBOX
from topics.internal.identity import AnyFact, Member, MentionCandidates, Tombstone, pair_name, pair_of
from topics.internal.requests import Lineage, Membership, Reply, Request
from topics.objects import Object
from topics.packing import decoder, pack, unpack_optional
from topics.topic import Topic

LARGEST = Gauge(
    "molva_largest_cluster", "Members of the largest cluster.", ["partition"], multiprocess_mode="livemostrecent"
)

_read_object: Callable[[bytes], Object | Lineage] = decoder(cast(Any, Object | Lineage)).decode
_running: "WeakSet[Match]" = WeakSet()


class Match(Stage):
    subjects = ("matching", "sources")
    revision = 2
    data_folders = ("matching", "sources")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._clusters = Clusters(context.tables, context.rules)
        self._mentions = Mentions(context.tables, self._clusters)
        self._rescan = Rescan(context.rules, self._clusters.index, self._mentions)
        self._cache_bytes = context.settings.get(StorageSettings).tables_mb * 2**20 // 3
        _running.add(self)
        self._measure()

    def process(self, topic: Topic[Any], records: Sequence[Request]) -> None:
        self._share_memory()
        objects = {r.id: _read_object(r.body) if r.body else None for r in records if r.role == "object"}
        decisions = {
            pair_of(r.id.partition("/")[2]): unpack_optional(r.body, bool) for r in records if r.role == "pair"
        }
        given = {key: one if isinstance(one, Lineage) else Lineage(one, []) for key, one in objects.items() if one}
        waiting, needs_rescan = self._rescan.admit({catalog_of(one.record) for one in given.values()})
        if needs_rescan:
            self.context.request_rescan()
        outcome = self._clusters.update(objects, decisions)
        self._publish(outcome)
        self._link([r for r in records if r.role == "mention"], waiting | self._mentions.under(outcome.keys))
        for key, one in given.items():
            self._tell("record", key, Tombstone() if one.deleted else Member(one.record, one.earlier))
        for key in sorted(outcome.gone):
            self._tell("record", key, Tombstone())

    def failed(self, record: Any) -> None:
        """The reviews that name a new object by its id wait for its membership."""
        if record.role == "object" and not self._clusters.heads.get(record.id):
            self.context.notify("object", record.id, "membership", Membership(None))

    def recompute(self) -> None:
        self._rescan.forget()
        super().recompute()

    def rescan(self, cursor: bytes) -> bytes | None:
        self._share_memory()
        objects, mentions, following = self._rescan.slice(cursor)
        outcome = self._clusters.update(objects, {})
        self._publish(outcome)
        # Every mention has its turn later, but none may point to a head that is gone until then.
        self._link([], mentions | self._mentions.under(outcome.keys if outcome.clusters else ()))
        return following

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        if table == "objects":
            self._clusters.index.reindex(
                (unpack_optional(row.old, Entry), unpack_optional(row.new, Entry)) for row in rows
            )
        elif table == "mentions":
            self._mentions.refile(
                (row.key.decode(), unpack_optional(row.old, Waiting), unpack_optional(row.new, Waiting)) for row in rows
            )
        elif table == "reviews":
            for row in rows:
                self._mentions.enlist(
                    row.key.decode(), unpack_optional(row.old, Asking), unpack_optional(row.new, Asking)
                )

    def _share_memory(self) -> None:
        """Catalogs differ in size, so a partition may use what the others of its process leave of the cache."""
        budget, own = self._cache_bytes // HELD_BYTES, self._clusters.index
        others = sum(stage._clusters.index.held_count for stage in _running if stage is not self)
        own.capacity = max(budget - others, budget // len(_running))

    def _publish(self, outcome: Outcome) -> None:
        for member, membership in outcome.memberships.items():
            self.context.notify("object", member, "membership", membership)
        for pair, uncertain in outcome.uncertain.items():
            self._tell("doubt", pair_name(*pair), uncertain)
        if outcome.clusters:
            self.context.on_commit.append(self._measure)

    def _link(self, requests: Sequence[Request], stale: set[str]) -> None:
        claims, changed = self._mentions.update(requests, stale)
        for review, correlation, link in claims:
            body = pack(link) if link.heads else None
            self.context.send(
                INBOX, review, Reply("review", review, "mention", self.context.partition, correlation, body)
            )
        for name, candidates in changed.items():
            self._tell("offers", name, MentionCandidates(candidates) if candidates else None)

    def _tell(self, sort: str, subject: str, fact: AnyFact | None) -> None:
        # With the partition in the key, a record that moves between two cannot have its news overtaken.
        self.context.send(IDENTITY, f"{sort}\0{subject}\0{self.context.partition}", fact)

    def _measure(self) -> None:
        LARGEST.labels(self.context.partition).set(self._clusters.largest)


STAGE = Match

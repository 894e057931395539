"""Clusters the objects of this partition's catalogs, and links mentions to the clusters."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

from prometheus_client import Gauge

from processors.matching.blocking.index import HELD_BYTES, Entry
from processors.matching.catalog import catalog_of
from processors.matching.clustering.clusters import Clusters, Outcome
from processors.matching.linking.mentions import Asking, Mentions, Waiting
from processors.matching.rescan import Rescan
from processors.state.settings import StorageSettings
from streams.stage import Context, RowChange, Stage
from topics.catalogue import IDENTITY, PARTS
from topics.internal.identity import AnyFact, Member, MentionCandidates, Note, Tombstone, pair_name, pair_of
from topics.internal.parts import Part
from topics.objects import Object
from topics.packing import pack, unpack
from topics.topic import Topic

LARGEST = Gauge(
    "molva_largest_cluster", "Members of the largest cluster.", ["partition"], multiprocess_mode="livemostrecent"
)

_running: "WeakSet[Match]" = WeakSet()


class Match(Stage):
    subjects = ("matching", "sources")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._clusters = Clusters(context.tables, context.rules)
        self._mentions = Mentions(context.tables, self._clusters, context.partition)
        self._rescan = Rescan(context.tables, context.rules, self._clusters.index, self._mentions)
        self._cache_bytes = context.settings.get(StorageSettings).tables_mb * 2**20 // 3
        if self._rescan.outdated:
            context.request_rescan()
        _running.add(self)
        self._measure()

    def process(self, topic: Topic[Any], records: Sequence[Part]) -> None:
        self._share_memory()
        objects = {p.id: _read(p.body, Object) for p in records if p.role == "object"}
        decisions = {pair_of(p.id.partition("/")[2]): _read(p.body, bool) for p in records if p.role == "pair"}
        self._rescan.admit({catalog_of(record) for record in objects.values() if record})
        outcome = self._clusters.update(objects, decisions)
        self._publish(outcome)
        self._link([part for part in records if part.role == "mention"], self._mentions.under(outcome.keys))
        for key, record in objects.items():
            if record or key in outcome.gone:
                self._tell("record", key, Member(record) if record else Tombstone(outcome.gone[key]))
        for part in (part for part in records if part.role == "note"):
            self._tell("note", part.id, _read(part.body, Note))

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
            self._clusters.index.reindex((_read(row.old, Entry), _read(row.new, Entry)) for row in rows)
        elif table == "mentions":
            self._mentions.refile((row.key.decode(), _read(row.old, Waiting), _read(row.new, Waiting)) for row in rows)
        elif table == "reviews":
            for row in rows:
                self._mentions.enlist(row.key.decode(), _read(row.old, Asking), _read(row.new, Asking))

    def _share_memory(self) -> None:
        """Among the partitions that this process has now."""
        self._clusters.index.capacity = self._cache_bytes // HELD_BYTES // len(_running)

    def _publish(self, outcome: Outcome) -> None:
        context = self.context
        for head, cluster in outcome.clusters.items():
            body = pack(cluster) if cluster else None
            context.send(PARTS, head, Part("object", head, "cluster", context.partition, 0, body))
        for pair, doubt in outcome.doubts.items():
            self._tell("doubt", pair_name(*pair), doubt)
        if outcome.clusters:
            context.on_commit.append(self._measure)

    def _link(self, parts: Sequence[Part], stale: set[str]) -> None:
        answers, changed = self._mentions.update(parts, stale)
        for answer in answers:
            self.context.send(PARTS, answer.id, answer)
        for name, offers in changed.items():
            self._tell("offers", name, MentionCandidates(offers) if offers else None)

    def _tell(self, sort: str, subject: str, fact: AnyFact | None) -> None:
        # With the partition in the key, a record that moves between two cannot have its news overtaken.
        self.context.send(IDENTITY, f"{sort}\0{subject}\0{self.context.partition}", fact)

    def _measure(self) -> None:
        LARGEST.labels(self.context.partition).set(self._clusters.largest)


def _read(body: bytes | None, model: type[Any]) -> Any:
    return None if body is None else unpack(body, model)


STAGE = Match

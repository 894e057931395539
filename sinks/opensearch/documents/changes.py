"""The changes feed from OpenSearch.

Several workers write, so no clock puts their changes in the order in which they became searchable. A client's place is
therefore a version for each partition, and the feed shows only what lies below offsets that are known to be searchable.
"""

import heapq
from itertools import islice

import msgspec

from sinks.documents.changes import Changed, Since, change_of
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.documents.layout import INDEX_OF, decode_parts
from sinks.opensearch.indexes import Indexes, all_of, data_of, term
from topics.catalogue import CLUSTERS, DOCUMENTS, RATINGS
from topics.errors import Refused
from topics.kafka.publisher import Offsets
from topics.packing import from_token, pack, to_token, unpack

_TOPICS = {"review": DOCUMENTS.name, "page": DOCUMENTS.name, "object": CLUSTERS.name, "rating": RATINGS.name}


class OpenSearchChanges:
    def __init__(self, connection: Connection, indexes: Indexes, searchable: Offsets) -> None:
        self._connection, self._indexes, self._searchable = connection, indexes, searchable
        self._log = indexes.installation.rpartition("-")[2]  # it stands for the topics

    def page(self, kind: str, since: Since, limit: int) -> tuple[list[Changed], Since]:
        seen, index = self._read(since.progress), self._indexes.name(INDEX_OF[kind])
        ends = {p: end for (topic, p), end in self._searchable.items() if topic == _TOPICS[kind] and end}
        searches = [(index, _search(kind, p, seen.get(p, -1), end, since.position, limit)) for p, end in ends.items()]
        runs = [
            [(hit["fields"][f"{kind}_position"][0], partition, hit) for hit in answer["hits"]["hits"]]
            for partition, answer in zip(ends, self._connection.search_many(searches), strict=True)
        ]
        found, reached = [], dict(seen)
        for position, partition, hit in islice(heapq.merge(*runs, key=lambda row: row[0]), limit):
            reached[partition], fields = hit["sort"][0], hit["fields"]
            moves = decode_parts(data_of(hit) or "")[kind].moves if kind == "object" else []
            news = [(m, joined) for m, joined, v, at in moves if v > seen.get(partition, -1) and at > since.position]
            found.append(change_of(kind, fields["id"][0], kind not in fields.get("holds", ()), position, news))
        progress = to_token(pack([self._log, sorted(reached.items())]))
        return found, Since(since.position, progress)

    def _read(self, progress: str) -> dict[int, int]:
        """Another installation's versions mean nothing here, so its client starts again."""
        if not progress:
            return {}
        try:
            log, seen = unpack(from_token(progress), tuple[str, list[tuple[int, int]]])
        except (ValueError, msgspec.DecodeError):
            raise Refused("invalid_token", "since: is not the `next` of an earlier answer") from None
        return {p: max(-1, min(version, 2**63 - 1)) for p, version in seen} if log == self._log else {}


def _search(kind: str, partition: int, version: int, end: int, position: int, limit: int) -> Json:
    bounds = {"version": {"gt": version}, "offset": {"lt": end}, "position": {"gt": position}}
    ranges = ({"range": {f"{kind}_{name}": bound}} for name, bound in bounds.items())
    return {
        "query": all_of(term(f"{kind}_partition", partition), *ranges),
        "sort": [f"{kind}_version"],
        "size": limit,
        "track_total_hits": False,
        "docvalue_fields": ["id", "holds", f"{kind}_position"],
        "stored_fields": ["data"] if kind == "object" else "_none_",
    }

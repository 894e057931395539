"""Links in OpenSearch: a document for each source, with a nested one for each of its links.

So a page's links are replaced in one write, and no link can be left behind or revived. The price is that a question
about a site takes time in proportion to the pages that link to it, shared among the shards.
"""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain
from typing import Any

import msgspec

from processors.urls import site_of
from sinks.links.backlinks import Backlink, Checksum, Referrer, ReferrerOrder, Selection, backlinks_of
from sinks.links.keys import LinkKeys, Origins
from sinks.links.sources import checksum_of, distinct
from sinks.opensearch.bulk import BulkWriter, document_id
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.feed import Feed, Update
from sinks.opensearch.indexes import (
    COLUMN,
    KEYWORD,
    SORTED_KEYWORD,
    Indexes,
    any_of,
    data_of,
    index_body,
    pages,
    terms,
)
from topics.catalogue import LINKS
from topics.internal.links import Link, is_followed
from topics.topic import Topic

_SOURCES = "links"
_MOST_HITS = 1001  # the longest page of links, and one to see whether more follow
_CHECKSUM = ("checksum_high", "checksum_low")
_COLLECT, _REDUCE = (
    (files(__package__) / f"referrers_{step}.painless").read_text("utf-8") for step in ("map", "reduce")
)


class _Version(msgspec.Struct, array_like=True):
    number: int = -1
    links: list[Link] | None = None


class _Source(msgspec.Struct):
    """What each of the two topics last said of a source. It stays as the tombstone, which holds no URL."""

    crawled: _Version = msgspec.field(default_factory=_Version)
    imported: _Version = msgspec.field(default_factory=_Version)

    @property
    def links(self) -> list[Link] | None:
        return self.imported.links if self.crawled.links is None else self.crawled.links


_decode = msgspec.json.Decoder(_Source).decode


class LinkFeed(Feed):
    def __init__(self, connection: Connection, indexes: Indexes, writer: BulkWriter) -> None:
        super().__init__(connection, indexes, writer)
        self._origins = Origins()

    @staticmethod
    def index_bodies(definition: str) -> dict[str, Json]:
        text = {"type": "keyword", "index": False}
        link = {"key": text, "referrer": text, "followed": {"type": "boolean", "index": False}}
        fields = {"source": SORTED_KEYWORD, "ranges": KEYWORD, "links": {"type": "nested", "properties": link}}
        settings = {"max_inner_result_window": _MOST_HITS}
        return {_SOURCES: index_body(fields | dict.fromkeys(_CHECKSUM, COLUMN), settings)}

    def apply(self, topic: Topic[Any], updates: Sequence[Update]) -> None:
        part = "crawled" if topic is LINKS else "imported"

        def merged(update: Update, data: str | None) -> Json:
            source = _decode(data) if data else _Source()
            if update.version > getattr(source, part).number:
                links = None if update.value is None else distinct(update.value)[0]
                setattr(source, part, _Version(update.version, links))
            return self._document(update.key, source)

        self.read_modify_write(_SOURCES, updates, lambda stored: [merged(update, data) for update, data in stored])

    def _document(self, url: str, source: _Source) -> Json:
        document: Json = {"data": msgspec.json.encode(source).decode()}
        if (links := source.links) is None:
            return document
        (keys := LinkKeys(self._origins)).add(url, links)
        home = site_of(url)
        nested = [
            {"key": key, "referrer": home, "followed": is_followed(key.rpartition("\0")[2])}
            for key in map(bytes.decode, keys.keys)
        ]
        document |= {"source": url, "ranges": list(map(document_id, set(keys.ranges))), "links": nested}
        return document | dict(zip(_CHECKSUM, checksum_of(url.encode(), distinct(links)[1]), strict=True))


class OpenSearchLinks:
    """The LinkReader over OpenSearch."""

    def __init__(self, connection: Connection, indexes: Indexes) -> None:
        self._connection, self._index = connection, indexes.name(_SOURCES)

    def backlinks(self, selection: Selection, limit: int, after: bytes = b"") -> tuple[list[Backlink], bytes | None]:
        first = {"top_hits": {"size": limit + 1, "sort": ["links.key"], "stored_fields": "_none_"}}
        hits = self._aggregate(selection, {"first": first}, after.decode())["first"]["hits"]["hits"]
        keys = [hit["sort"][0].encode() for hit in hits]
        return backlinks_of(keys[:limit]), keys[limit - 1] if len(keys) > limit else None

    def total(self, selection: Selection) -> int:
        return int(self._aggregate(selection, {})["doc_count"])

    def referrers(self, site: str, order: ReferrerOrder, limit: int, after: Referrer | None = None) -> list[Referrer]:
        last = [after.site, after.links] if after else []
        return [Referrer(*row) for row in self._referrers(site, limit, order == "links", last)["page"]]

    def count_referrers(self, site: str) -> int:
        return int(self._referrers(site, 0, False, [])["count"])

    def pages(self, after: str = "") -> Iterator[tuple[str, list[Link]]]:
        hits = pages(self._connection, self._index, {"exists": {"field": "source"}}, "source", after)
        return ((hit["sort"][0], _decode(data_of(hit) or "").links or []) for hit in chain.from_iterable(hits))

    def checksum(self) -> Checksum:
        body = {"size": 0, "track_total_hits": False, "aggs": {name: {"sum": {"field": name}} for name in _CHECKSUM}}
        sums = self._connection.search(self._index, body)["aggregations"]
        return Checksum(*(int(sums[name]["value"]) for name in _CHECKSUM))

    def _referrers(self, site: str, limit: int, by_size: bool, last: Sequence[object]) -> Json:
        """OpenSearch's own count of distinct values is an estimate, and its list by size has no cursor."""
        script = {
            "map_script": _COLLECT,
            "combine_script": "state",
            "reduce_script": {"source": _REDUCE, "params": {"limit": limit, "bySize": by_size, "last": last}},
        }
        found: Json = self._aggregate(Selection(site), {"sites": {"scripted_metric": script}})["sites"]["value"]
        return found

    def _aggregate(self, selection: Selection, aggregations: Json, after: str = "") -> Json:
        """Over the selected links whose keys follow `after`."""
        prefixes = [prefix.decode() for prefix in selection.prefixes]
        ends = {prefix: prefix[:-1] + chr(ord(prefix[-1]) + 1) for prefix in prefixes}
        ranges = [{"range": {"links.key": {"gt": max(prefix, after), "lt": end}}} for prefix, end in ends.items()]
        selected = {"filter": any_of(ranges), "aggs": aggregations}
        body = {
            "size": 0,
            "track_total_hits": False,
            "query": terms("ranges", list(map(document_id, prefixes))),
            "aggs": {"links": {"nested": {"path": "links"}, "aggs": {"selected": selected}}},
        }
        found: Json = self._connection.search(self._index, body)["aggregations"]["links"]["selected"]
        return found

"""Choosing the anchor texts that describe a page: those that the most sites use."""

from typing import Any

import numpy as np
import pyarrow as pa

from processors.rank.walk import Array

_SHARD_PAGES = 2**16  # sorting takes memory and time in proportion to a shard, not to the graph
_SCHEMA = pa.schema({"page": pa.int32(), "site": pa.int32(), "text": pa.large_string()})
_GATHER_ROWS = 2**19


class Anchors:
    def __init__(self) -> None:
        self._buffered: list[pa.RecordBatch] = []
        self._shards: dict[int, list[pa.Table]] = {}

    def add(self, pages: Array, sites: Array, texts: list[bytes]) -> None:
        """Add links from other sites, given the target page, the source's site and the anchor text of each."""
        batch = pa.record_batch([pages, sites, pa.array(texts, pa.large_string())], _SCHEMA)
        self._buffered.append(batch.filter(np.fromiter(map(bool, texts), bool, len(texts))))
        if sum(map(len, self._buffered)) >= _GATHER_ROWS:
            self._flush_to_shards()

    def best(self, pages: int, limit: int) -> pa.Array:
        """A list of texts for each page. A site counts once for a text, however many of its pages use it."""
        self._flush_to_shards()
        counts, texts = np.zeros(pages + 1, np.int64), list[Any]()
        for shard in sorted(self._shards):
            votes = pa.concat_tables(self._shards.pop(shard)).group_by(["page", "text"], use_threads=False)
            votes = votes.aggregate([("site", "count_distinct")])
            votes = votes.sort_by([("page", "ascending"), ("site_count_distinct", "descending"), ("text", "ascending")])
            owners = votes["page"].to_numpy()
            kept = np.arange(len(owners)) - np.searchsorted(owners, owners) < limit
            np.add.at(counts, owners[kept] + 1, 1)
            texts += votes["text"].filter(kept).chunks
        values = pa.chunked_array(texts, pa.large_string()).combine_chunks()
        return pa.LargeListArray.from_arrays(np.cumsum(counts), values)

    def _flush_to_shards(self) -> None:
        table, self._buffered = pa.Table.from_batches(self._buffered, _SCHEMA).combine_chunks(), []
        shards = table["page"].to_numpy() // _SHARD_PAGES
        for shard in np.unique(shards).tolist():
            self._shards.setdefault(shard, []).append(table.filter(shards == shard))

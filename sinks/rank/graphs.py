"""From the link tables to the graphs that are ranked. Only numbers are held for each link, and only if it counts."""

from array import array
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
from scipy import sparse
from xxhash import xxh3_64_intdigest

from processors.rank.anchors import Anchors
from processors.rank.pages import PageGraph
from processors.rank.sites import SiteGraph
from processors.rank.walk import Array
from sinks.links.sources import SiteCache, SourceView, fields_of
from sinks.rank.sink import TARGET_SITES
from topics.internal.links import is_followed

_CHUNK_PAGES, _CHUNK_LINKS = 8192, 65_536


class _Numbers(dict[bytes, int]):
    """Numbers names as they are first seen."""

    def __missing__(self, name: bytes) -> int:
        number = self[name] = len(self)
        return number


def read_sites(view: SourceView) -> tuple[SiteGraph, pa.Array, Array]:
    """The graph of sites, the URLs of all pages in order, and the index of each page's site."""
    numbers, sites = _Numbers(), SiteCache()
    urls, homes, rows = [], [], view.page_rows()
    while chunk := [url for url, _ in islice(rows, _CHUNK_PAGES)]:
        urls.append(pa.array(chunk, pa.large_binary()))
        homes.append(np.array([numbers[sites[url.split(b"/", 3)[2].decode()].encode()] for url in chunk], np.int32))
    sources, targets = array("i"), array("i")
    for _, row in view.rows(TARGET_SITES):
        followed, *others = row.split(b"\1")
        home, *ends = map(numbers.__getitem__, followed.split(b"\0"))
        sources.extend([home] * len(ends))
        targets.extend(ends)
        for site in others:  # it gets no vote, but is ranked
            numbers.setdefault(site, len(numbers))
    graph, places = SiteGraph.of([name.decode() for name in numbers], np.asarray(sources), np.asarray(targets))
    return graph, pa.chunked_array(urls, pa.large_binary()).combine_chunks(), places[_joined(homes)]


def read_pages(view: SourceView, urls: pa.Array, sites: Array, spam: Array) -> tuple[PageGraph, Anchors]:
    """The followed links between pages, and their anchor texts. `sites` and `spam` have an entry for each page."""
    size, anchors = len(urls), Anchors()
    hashes = hashes_of(urls)
    order = np.argsort(hashes).astype(np.int32)
    known = hashes[order]
    degrees, inside, columns = np.zeros(size, np.int32), np.zeros(size + 1, np.int64), []
    first = 0
    for counts, fields in _chunks(view):
        end = first + len(counts)
        sources = np.repeat(np.arange(first, end, dtype=np.int32), counts)
        found = np.fromiter(map(xxh3_64_intdigest, fields[::3]), np.uint64, len(sources))
        verdicts = {rel: is_followed(rel.decode()) for rel in set(fields[2::3])}
        counted = np.fromiter(map(verdicts.__getitem__, fields[2::3]), bool, len(sources))
        counted &= (found != hashes[sources]) & ~spam[sources]
        by_hash = np.argsort(found, kind="stable")  # sorted look-ups stay in the cache, and repeats become neighbours
        by_hash = by_hash[counted[by_hash]]
        found, sources = found[by_hash], sources[by_hash]
        places = np.minimum(np.searchsorted(known, found), size - 1)
        held, targets = known[places] == found, order[places]

        outside = held & (sites[targets] != sites[sources])
        texts = [fields[n] for n in (3 * by_hash[outside] + 1).tolist()]
        anchors.add(targets[outside], sites[sources[outside]], texts)

        new = np.ones(len(found), bool)
        new[1:] = (found[1:] != found[:-1]) | (sources[1:] != sources[:-1])
        degrees[first:end] = np.bincount(sources[new] - first, minlength=len(counts))
        sources, targets = sources[new & held], targets[new & held]
        inside[first + 1 : end + 1] = np.bincount(sources - first, minlength=len(counts))
        columns.append(targets[np.argsort(sources, kind="stable")])
        first = end
    indices, starts = _joined(columns), np.cumsum(inside)
    starts = starts.astype(np.int32) if len(indices) < 2**31 else starts
    links = sparse.csr_array((np.ones(len(indices)), indices, starts), shape=(size, size))
    return PageGraph(links, degrees, sites), anchors


def hashes_of(texts: pa.Array) -> Array:
    parts = (texts.slice(start, _CHUNK_PAGES).to_pylist() for start in range(0, len(texts), _CHUNK_PAGES))
    return np.fromiter((xxh3_64_intdigest(text) for part in parts for text in part), np.uint64, len(texts))


def _chunks(view: SourceView) -> Iterator[tuple[list[int], list[bytes]]]:
    """Some pages at a time: how many links each has, and the fields of those links."""
    counts, fields = list[int](), list[bytes]()
    for _, row in view.page_rows():
        own = fields_of(row)
        counts.append(len(own) // 3)
        fields += own
        if len(fields) >= 3 * _CHUNK_LINKS or len(counts) >= _CHUNK_PAGES:
            yield counts, fields
            counts, fields = [], []
    if counts:
        yield counts, fields


def _joined(parts: list[Array]) -> Array:
    """Empties the list, so that no link is held twice for long."""
    whole = np.concatenate(parts) if parts else np.zeros(0, np.int32)
    parts.clear()
    return whole

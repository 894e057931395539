"""From the link tables to the graphs that are ranked. Only numbers are held for each link, and only if it counts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy import sparse
from xxhash import xxh3_64_intdigest

from processors.rank.anchors import Anchors
from processors.rank.pages import PageGraph
from processors.rank.sites import SiteGraph
from processors.rank.walk import Array
from processors.urls import site_of
from sinks.links.sources import SourceView, fields_of
from topics.internal.links import is_followed

_CHUNK_PAGES, _CHUNK_LINKS = 8192, 65_536


class _SiteNumbers(dict[bytes, int]):
    """The number of each URL authority's site. Sites are numbered as they are first seen."""

    def __init__(self) -> None:
        self.sites: dict[str, int] = {}

    def __missing__(self, authority: bytes) -> int:
        number = self[authority] = self.sites.setdefault(site_of(f"http://{authority.decode()}/"), len(self.sites))
        return number

    def of(self, urls: list[bytes]) -> Array:
        return np.array([self[url.split(b"/", 3)[2]] for url in urls], np.int32)


def read_sites(view: SourceView) -> tuple[SiteGraph, pa.Array, Array]:
    """The graph of sites, the URLs of all pages in order, and the index of each page's site."""
    numbers, urls, homes, sources, targets = _SiteNumbers(), [], [], [], []
    for pages, counts, fields in _chunks(view):
        urls.append(pa.array(pages, pa.large_binary()))
        homes.append(numbers.of(pages))
        starts, ends = np.repeat(homes[-1], counts), numbers.of(fields[::3])
        counted = _followed(fields) & (starts != ends)
        sources.append(starts[counted])
        targets.append(ends[counted])
    names = list(numbers.sites)
    del numbers
    graph, places = SiteGraph.of(names, _joined(sources), _joined(targets))
    return graph, pa.chunked_array(urls, pa.large_binary()).combine_chunks(), places[_joined(homes)]


def read_pages(view: SourceView, urls: pa.Array, sites: Array, spam: Array) -> tuple[PageGraph, Anchors]:
    """The followed links between pages, and their anchor texts. `sites` and `spam` have an entry for each page."""
    size, anchors = len(urls), Anchors()
    hashes = hashes_of(urls)
    order = np.argsort(hashes).astype(np.int32)
    known = hashes[order]
    degrees, inside, columns = np.zeros(size, np.int32), np.zeros(size + 1, np.int64), []
    first = 0
    for _, counts, fields in _chunks(view):
        end = first + len(counts)
        sources = np.repeat(np.arange(first, end, dtype=np.int32), counts)
        found = np.fromiter(map(xxh3_64_intdigest, fields[::3]), np.uint64, len(sources))
        counted = _followed(fields) & (found != hashes[sources]) & ~spam[sources]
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


def _chunks(view: SourceView) -> Iterator[tuple[list[bytes], list[int], list[bytes]]]:
    """Some pages at a time: their URLs, how many links each has, and the fields of those links."""
    urls, counts, fields = list[bytes](), list[int](), list[bytes]()
    for url, row in view.page_rows():
        own = fields_of(row)
        urls.append(url)
        counts.append(len(own) // 3)
        fields += own
        if len(fields) >= 3 * _CHUNK_LINKS or len(counts) >= _CHUNK_PAGES:
            yield urls, counts, fields
            urls, counts, fields = [], [], []
    if counts:
        yield urls, counts, fields


def _followed(fields: list[bytes]) -> Array:
    verdicts = {rel: is_followed(rel.decode()) for rel in set(fields[2::3])}
    return np.fromiter(map(verdicts.__getitem__, fields[2::3]), bool, len(fields) // 3)


def _joined(parts: list[Array]) -> Array:
    """Empties the list, so that no link is held twice for long."""
    whole = np.concatenate(parts) if parts else np.zeros(0, np.int32)
    parts.clear()
    return whole

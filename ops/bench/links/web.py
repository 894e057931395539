"""A seeded web: sites of very uneven size and fame, with the URLs and anchor texts that real pages have."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ops.bench.harness.text import vocabulary
from topics.internal.links import Link

LINKS_PER_SITE, LINKS_PER_PAGE = 50, 25
INSIDE_SHARE = 0.5  # real crawls have more links within a site, and those are the cheaper ones
BATCH_PAGES = 1000  # about the bytes that a sink takes from Kafka at once

_ENDINGS = ["com"] * 9 + ["org", "org", "net", "ru", "ru", "de", "com.tr", "cn", "co.uk", "io"]
_SECTIONS = ["news", "blog", "products", "reviews", "forum/topic", "wiki", "2024/05", "2025/11", "catalog/item", "en"]
_STOCK = ["", "read more", "here", "website", "source", "Home", "details", "link"]
_RELS = [""] * 16 + ["nofollow", "nofollow", "noopener noreferrer", "nofollow ugc"]
_TITLES = 500_009

Batch = list[tuple[str, list[Link]]]


class Web:
    """A page is a site and a number, from which its URL and title follow, so no list of pages is held."""

    def __init__(self, links: int, seed: int) -> None:
        self._links, self._seed = links, seed
        rng, words = np.random.default_rng(seed), np.array(vocabulary(), object)
        count = max(20, links // LINKS_PER_SITE)
        drawn = words[rng.integers(20_000, size=2 * count)] + words[rng.integers(2000, size=2 * count)]
        self.sites = list(dict.fromkeys((drawn + "." + _pick(rng, _ENDINGS, 2 * count)).tolist()))[:count]
        hosts = _pick(rng, ["https://www."] * 5 + ["https://"] * 3 + ["http://", "https://blog."], count)
        self._origins = hosts + np.array(self.sites, object) + "/"
        lengths = rng.integers(1, 6, _TITLES if links > 10**6 else 20_011)
        chosen = words[_zipf(rng, len(words), lengths.sum())].tolist()
        titles = [chosen[end - n : end] for end, n in zip(np.cumsum(lengths).tolist(), lengths.tolist(), strict=True)]
        self._titles = np.array([" ".join(title).capitalize() for title in titles], object)
        slugs = np.array(["-".join(title) for title in titles], object)
        self._paths = _pick(rng, _SECTIONS, len(slugs)) + "/" + slugs + "-"
        self._numbers = np.array([f"{n}{('', '.html', '/')[n % 3]}" for n in range(100_003)], object)

    def batches(self) -> Iterator[Batch]:
        """Pages in no order, as a crawl of many sites gives them."""
        rng, left, sites = np.random.default_rng(self._seed + 1), self._links, len(self.sites)
        crawled = np.zeros(sites, np.int64)
        while left:
            homes = _zipf(rng, sites, BATCH_PAGES)
            numbers = np.empty(BATCH_PAGES, np.int64)
            for n, home in enumerate(homes.tolist()):
                numbers[n] = crawled[home]
                crawled[home] += 1
            counts = np.maximum(1, rng.lognormal(np.log(LINKS_PER_PAGE) - 0.3, 0.8, BATCH_PAGES)).astype(int)
            ends = np.minimum(np.cumsum(counts), left)
            size, left = int(ends[-1]), left - int(ends[-1])
            inside = rng.random(size) < INSIDE_SHARE
            to = np.where(inside, np.repeat(homes, np.diff(ends, prepend=0)), _zipf(rng, sites, size))
            # Home pages get the most links, and most of a site's other pages are not crawled.
            pages = (np.exp(rng.random(size) * np.log(20 * crawled[to] + 200)) - 1).astype(np.int64)
            pages[~inside & (rng.random(size) < 0.2)] = 0
            anchors = self._titles[self._place(to, pages) % len(self._titles)]
            kind = rng.random(size)
            anchors = np.where(kind < 0.2, _pick(rng, _STOCK, size), anchors)
            anchors = np.where(kind > 0.8, self._titles[rng.integers(len(self._titles), size=size)], anchors)
            rels = np.where(inside, "", _pick(rng, _RELS, size))
            links = list(map(Link, self._urls(to, pages), anchors.tolist(), rels.tolist()))
            spans = zip(self._urls(homes, numbers), [0, *ends.tolist()], ends.tolist(), strict=False)
            yield [(url, links[start:end]) for url, start, end in spans if end > start]

    def _place(self, sites: Any, pages: Any) -> Any:
        return sites * 2_654_435_761 + pages * 40_503

    def _urls(self, sites: Any, pages: Any) -> list[str]:
        place = self._place(sites, pages)
        paths, numbers = self._paths[place % len(self._paths)], self._numbers[place % len(self._numbers)]
        paths[pages == 0] = numbers[pages == 0] = ""
        return list(map("".join, zip(self._origins[sites].tolist(), paths.tolist(), numbers.tolist(), strict=True)))


def _zipf(rng: np.random.Generator, count: int, size: int) -> Any:
    """The nth is drawn in proportion to 1/(n+3)."""
    return (3 * (count / 3 + 1) ** rng.random(size) - 3).astype(np.int64)


def _pick(rng: np.random.Generator, choices: list[str], size: int) -> Any:
    return np.array(choices, object)[rng.integers(len(choices), size=size)]

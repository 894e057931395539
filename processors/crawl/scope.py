"""Which URLs belong to a crawl."""

import re
from collections import Counter

from processors.extraction.vocabulary import words
from processors.urls import authority_of, host_of, matches, site_of
from topics.internal.crawls import CrawlRequest, Target

_MAX_SEGMENTS, _MAX_REPEATS, _MAX_PARAMETERS = 20, 3, 12
_NOT_PAGES = words("crawl", "not_pages")
_SITEMAP = re.compile(r"\.(xml|txt)(\.gz)?$|sitemap[^/]*\.gz$")


class Scope:
    def __init__(self, request: CrawlRequest) -> None:
        self._request = request
        self._hosts = {*map(authority_of, request.seeds), *request.sites}
        self._domains = set(request.sites)
        self._sites = set() if request.sites else set(map(site_of, request.seeds))

    def why_not(self, target: Target, depth: int) -> str | None:
        """The reason not to fetch a URL, or None."""
        url, request = target.url, self._request
        if target.via == "seed":
            return None
        if not self._covers(url):
            return "other_site"
        if depth > request.depth:
            return "too_deep"
        if any(matches(pattern, url) for pattern in request.exclude):
            return "excluded"
        if target.via == "sitemap":
            return None
        # A seed need not fit the patterns, and so neither need the address to which it has moved.
        exempt = target.via == "redirect" and (not depth or _SITEMAP.search(url))
        if request.include and not exempt and not any(matches(pattern, url) for pattern in request.include):
            return "excluded"
        path, _, query = url.split("/", 3)[3].partition("?")
        if "." in path and path.rpartition(".")[2].lower() in _NOT_PAGES and not _SITEMAP.search(path):
            return "not_a_page"
        return "trap" if _is_trap(path, query) else None

    def _covers(self, url: str) -> bool:
        authority, host = authority_of(url), host_of(url)
        if authority != host or authority in self._hosts:  # another port is another service, so it must be named
            return authority in self._hosts
        labels = host.split(".")
        return site_of(url) in self._sites or any(".".join(labels[n:]) in self._domains for n in range(len(labels)))


def _is_trap(path: str, query: str) -> bool:
    """Detect a crawler trap: relative links that grow without end, or filter parameters that pile up."""
    segments, parameters = path.split("/"), query.split("&")
    repeats = max(*Counter(segments).values(), *Counter(parameters).values())
    return len(segments) > _MAX_SEGMENTS or len(parameters) > _MAX_PARAMETERS or repeats > _MAX_REPEATS

"""Who links here."""

from typing import Annotated

import msgspec

from sinks.api.route import Limit, Problem, Read, Route
from sinks.api.service import Service
from sinks.links.sink import Backlink, LinkSink
from topics.urls import normalize_url, site_of


class LinkTarget(Read):
    site: str | None = None
    url: str | None = None
    limit: Limit = 100
    cursor: Annotated[int, msgspec.Meta(ge=0)] = 0


class Backlinks(msgspec.Struct):
    total: int
    links: list[Backlink]
    next: str | None


def backlinks(service: Service, query: LinkTarget) -> Backlinks:
    """The links to a site from other sites, or to one page from other pages."""
    if (query.site is None) == (query.url is None):
        raise Problem(400, "site, url: give one of the two")
    url = normalize_url(query.url or f"http://{query.site}/")
    if not url:
        raise Problem(400, "url: not an HTTP address" if query.url else "site: not a domain or an IP address")
    sink, end = service.sink(LinkSink), query.cursor + query.limit
    found = sink.to_page(url) if query.url else sink.to_site(site_of(url))
    return Backlinks(len(found), found[query.cursor : end], str(end) if end < len(found) else None)


ROUTES = [Route("GET", "/v1/backlinks", backlinks)]

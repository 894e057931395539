"""Who links here."""

import base64
from typing import Annotated

import msgspec

from processors.rank.edges import read_address, read_site
from processors.urls import host_of, site_of_host
from sinks.api.route import Paging, Problem, Route, first_page
from sinks.api.service import Service
from sinks.links.reverse.keys import Backlink
from sinks.links.sink import LinkSink
from sinks.links.view import Referrer, Selection


class LinkTarget(Paging):
    site: Annotated[str | None, msgspec.Meta(description="A domain or an IP address.")] = None
    host: Annotated[str | None, msgspec.Meta(description="Only links to this host of the site.")] = None
    url: Annotated[str | None, msgspec.Meta(description="One page, in place of a site.")] = None


class Backlinks(msgspec.Struct):
    total: int
    referring_sites: Annotated[int | None, msgspec.Meta(description="Of a whole site, counted up to 1000.")]
    referring_sites_capped: bool
    links: list[Backlink]
    next: str | None


class ReferredSite(Paging, kw_only=True):
    site: str


class Referrers(msgspec.Struct):
    total: Annotated[int | None, msgspec.Meta(description="On the first page only.")]
    sites: list[Referrer]
    next: str | None


def backlinks(service: Service, query: LinkTarget) -> Backlinks:
    """The links to a site or host from other sites, or to one page from other pages."""
    selection, site = _select(query)
    try:
        after = selection.stem + base64.b64decode(f"{query.cursor}==", b"-_") if query.cursor else b""
        after.decode()
    except ValueError:
        raise Problem(400, "cursor: not the `next` of an earlier answer", parameter="cursor") from None
    view = service.sink(LinkSink).shared_view()
    links, last = view.backlinks(selection, query.limit, after)
    referrers, capped = view.first_referrers(site) if site else (None, False)
    return Backlinks(
        view.total(selection),
        referrers,
        capped,
        links,
        base64.urlsafe_b64encode(last.removeprefix(selection.stem)).decode().rstrip("=") if last else None,
    )


def referring_sites(service: Service, query: ReferredSite) -> Referrers:
    """The other sites that link to a site, by name, with the number of links from each."""
    site, view = read_site(query.site), service.sink(LinkSink).shared_view()
    page = first_page(view.referrers(site, query.cursor or ""), query.limit, lambda referrer: referrer.site)
    return Referrers(None if query.cursor else view.count_referrers(site), page.items, page.next)


def _select(query: LinkTarget) -> tuple[Selection, str | None]:
    """The links asked for, and their site if they are all of its links."""
    if (query.site is None and query.host is None) == (query.url is None):
        raise Problem(400, "site, url: give one of the two")
    if query.url is not None:
        return Selection.page(read_address(query.url, "url")), None
    if query.host is None:
        site = read_site(query.site)
        return Selection.site(site), site
    host = host_of(read_address(query.host, "host"))
    if query.site is not None and read_site(query.site) != site_of_host(host):
        raise Problem(400, f"host: {host} is not part of {query.site}", parameter="host")
    return Selection.host(site_of_host(host), host), None


ROUTES = [Route("GET", "/v1/backlinks", backlinks), Route("GET", "/v1/backlinks/sites", referring_sites)]

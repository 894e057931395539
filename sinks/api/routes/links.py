"""Who links here."""

import re
from typing import Annotated

import msgspec

from processors.rank.edges import read_address, read_site
from processors.urls import host_of, site_of_host
from sinks.api.route import Paging, Problem, Route
from sinks.api.service import Service
from sinks.links.backlinks import Backlink, Referrer, ReferrerOrder, Selection
from topics.packing import from_token, to_token


class LinkTarget(Paging):
    site: Annotated[str | None, msgspec.Meta(description="A domain or an IP address.")] = None
    host: Annotated[str | None, msgspec.Meta(description="Only links to this host of the site.")] = None
    url: Annotated[str | None, msgspec.Meta(description="One page, in place of a site.")] = None


class Backlinks(msgspec.Struct):
    total: int
    referring_sites: Annotated[int | None, msgspec.Meta(description="Of a whole site.")]
    referring_sites_capped: Annotated[bool, msgspec.Meta(description="Always false: the count is exact.")]
    links: list[Backlink]
    next: str | None


class ReferredSite(Paging, kw_only=True):
    site: str
    sort: Annotated[ReferrerOrder, msgspec.Meta(description="By name, or with the most links first.")] = "site"


class Referrers(msgspec.Struct):
    total: Annotated[int | None, msgspec.Meta(description="On the first page only.")]
    sites: list[Referrer]
    next: str | None


def backlinks(service: Service, query: LinkTarget) -> Backlinks:
    """The links to a site or host from other sites, or to one page from other pages."""
    selection, reader = _select(query), service.links()
    try:
        after = selection.stem + from_token(query.cursor) if query.cursor else b""
        after.decode()
    except ValueError:
        raise _bad_cursor() from None
    links, last = reader.backlinks(selection, query.limit, after)
    return Backlinks(
        reader.total(selection),
        reader.count_referrers(selection.site) if selection == Selection(selection.site) else None,
        False,
        links,
        to_token(last.removeprefix(selection.stem)) if last else None,
    )


def referring_sites(service: Service, query: ReferredSite) -> Referrers:
    """The other sites that link to a site, with the number of links from each."""
    site, reader = read_site(query.site), service.links()
    found, cursor = reader.referrers(site, query.sort, query.limit + 1, _last_referrer(query)), None
    if len(found) > query.limit:
        last = found[query.limit - 1]
        cursor = last.site if query.sort == "site" else f"{last.links}/{last.site}"
    return Referrers(None if query.cursor else reader.count_referrers(site), found[: query.limit], cursor)


def _last_referrer(query: ReferredSite) -> Referrer | None:
    if not query.cursor:
        return None
    if query.sort == "site":
        return Referrer(query.cursor, 0, 0)
    if not (found := re.fullmatch(r"([1-9][0-9]{0,11})/(.+)", query.cursor)):
        raise _bad_cursor()
    return Referrer(found[2], int(found[1]), 0)


def _bad_cursor() -> Problem:
    return Problem(400, "cursor: not the `next` of an earlier answer", parameter="cursor")


def _select(query: LinkTarget) -> Selection:
    if (query.site is None and query.host is None) == (query.url is None):
        raise Problem(400, "site, url: give one of the two")
    if query.url is not None:
        return Selection.page(read_address(query.url, "url"))
    if query.host is None:
        return Selection(read_site(query.site))
    host = host_of(read_address(query.host, "host"))
    if query.site is not None and read_site(query.site) != site_of_host(host):
        raise Problem(400, f"host: {host} is not part of {query.site}", parameter="host")
    return Selection(site_of_host(host), host)


ROUTES = [Route("GET", "/v1/backlinks", backlinks), Route("GET", "/v1/backlinks/sites", referring_sites)]

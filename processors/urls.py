"""The host and site of a URL, links relative to it, and URL patterns."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import ip_address
from urllib.parse import quote

from publicsuffixlist import PublicSuffixList

from topics.validation.page_ids import MAX_URL, normalize_url

_PLAIN_PATH = re.compile(r"(?:/[\w~-][\w.~-]*+)++/?", re.ASCII)


def resolver(base: str, encoding: str = "utf-8") -> Callable[[str], str | None]:
    """normalize_url() for the links of one page. Most are plain paths on its own host, which need no parsing."""
    origin = "/".join(base.split("/", 3)[:3])

    def resolve(href: str) -> str | None:
        path = href.removeprefix(origin)
        if _PLAIN_PATH.fullmatch(path) and len(origin) + len(path) <= MAX_URL:
            return origin + path
        return normalize_url(href if href.isascii() else _with_encoded_query(href, encoding), base)

    return resolve


def _with_encoded_query(href: str, encoding: str) -> str:
    """Browsers send a path in UTF-8, but a query in the page's encoding, with `&#N;` for what that lacks."""

    def escape(letter: re.Match[str]) -> str:
        return quote(letter[0], safe="", encoding=encoding, errors="xmlcharrefreplace")

    path, mark, query = href.partition("?")
    return href if encoding.startswith("utf") else path + mark + re.sub("[^\0-\x7f]", escape, query)


def authority_of(url: str) -> str:
    """The host of a normalised URL, with its port unless that is the default."""
    return url.split("/", 3)[2]


def host_of(url: str) -> str:
    """The host of a normalised URL, without its port."""
    authority = url.split("/", 3)[2]
    return authority[: authority.index("]") + 1] if authority.startswith("[") else authority.partition(":")[0]


@lru_cache(maxsize=100_000)
def site_of_host(host: str) -> str:
    """The registrable domain by the public suffix list; an IP address or a bare name is its own site."""
    if host[-1:].isdigit() or ":" in host:
        with suppress(ValueError):
            ip_address(host.strip("[]"))
            return host
    return str(_suffixes().privatesuffix(host) or host)


def site_of(url: str) -> str:
    return site_of_host(host_of(url))


def matches(pattern: str, url: str) -> bool:
    """Whether the whole URL fits a pattern in which `*` stands for any text. It never backtracks."""
    first, *pieces = pattern.split("*")
    if not pieces or not url.startswith(first):
        return url == pattern
    at, last = len(first), pieces.pop()
    for piece in pieces:
        if (at := url.find(piece, at)) < 0:
            return False
        at += len(piece)
    return url.endswith(last) and len(url) - len(last) >= at


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()

"""The one URL normaliser, and what a site is."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import ip_address
from string import ascii_letters, digits

import ada_url
from publicsuffixlist import PublicSuffixList

MAX_URL = 2048
_TRACKING = re.compile(
    r"(?:utm_[^=]*|gclid|gclsrc|gbraid|wbraid|dclid|fbclid|yclid|ysclid|msclkid|igshid|ttclid|twclid|srsltid"
    r"|mc_cid|mc_eid|_ga|_gl|_openstat|_hsenc|_hsmi|mkt_tok|spm|phpsessid|jsessionid)(?:=|$)",
    re.IGNORECASE,
)
_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)
_PLAIN_PATH = re.compile(r"(?:/[\w~-][\w.~-]*+)++/?", re.ASCII)
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")


def normalize_url(url: str, base: str | None = None) -> str | None:
    """The canonical form of an HTTP address, or None for anything else."""
    try:
        href: str = ada_url.join_url(base, url) if base else ada_url.normalize_url(url)
    except ValueError:
        return None
    if not href.startswith(("http://", "https://")):
        return None
    href = href.partition("#")[0]
    if "@" in href:
        scheme, _, authority, rest = href.split("/", 3)
        href = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    if "%" in href:
        href = _ESCAPE.sub(_unescape, href)
    address, _, query = href.partition("?")
    if ";" in address and (shorter := _SESSION.sub("", address)) != address:
        return normalize_url(f"{shorter}?{query}")  # what is left may be a dot segment
    if query and (kept := [pair for pair in query.split("&") if pair and not _TRACKING.match(pair)]):
        address = f"{address}?{'&'.join(kept)}"
    return address if len(address) <= MAX_URL else None


def resolver(base: str) -> Callable[[str], str | None]:
    """normalize_url() for the links of one page. Most are plain paths on its own host, which need no parsing."""
    origin = "/".join(base.split("/", 3)[:3])

    def resolve(href: str) -> str | None:
        path = href.removeprefix(origin)
        if _PLAIN_PATH.fullmatch(path) and len(origin) + len(path) <= MAX_URL:
            return origin + path
        return normalize_url(href, base)

    return resolve


def _unescape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    # After a stray percent sign, a bare digit or letter could form an escape that was not there.
    stray = "%" in match.string[max(0, match.start() - 2) : match.start()]
    return character if character in _UNRESERVED and not stray else match[0].upper()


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

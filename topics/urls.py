"""The one URL normaliser, and what a site is."""

from functools import cache, lru_cache
from ipaddress import ip_address

from ada_url import URL
from publicsuffixlist import PublicSuffixList

MAX_URL = 2048
_TRACKING = frozenset({"gclid", "fbclid", "yclid", "msclkid"})


def normalize_url(url: str, base: str | None = None) -> str | None:
    """The canonical form of an HTTP address, or None for anything else."""
    try:
        parsed = URL(url, base)
    except ValueError:
        return None
    if parsed.protocol not in ("http:", "https:"):
        return None
    parsed.username = parsed.password = ""
    address, _, query = parsed.href.partition("#")[0].partition("?")
    kept = [p for p in query.split("&") if p and not p.startswith("utm_") and p.partition("=")[0] not in _TRACKING]
    address = f"{address}?{'&'.join(kept)}" if kept else address
    return address if len(address) <= MAX_URL else None


def host_of(url: str) -> str:
    """The host of a normalised URL, without its port."""
    authority = url.split("/", 3)[2]
    return authority[: authority.index("]") + 1] if authority.startswith("[") else authority.partition(":")[0]


@lru_cache(maxsize=100_000)
def site_of_host(host: str) -> str:
    """The registrable domain by the public suffix list; an IP address or a bare name is its own site."""
    try:
        ip_address(host.strip("[]"))
    except ValueError:
        return str(_suffixes().privatesuffix(host) or host)
    return host


def site_of(url: str) -> str:
    return site_of_host(host_of(url))


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()

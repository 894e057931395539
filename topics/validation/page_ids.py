"""A page's id, which is its normalised URL."""

import re
from string import ascii_letters, digits

import ada_url

MAX_URL = 2048
_TRACKING = re.compile(
    r"(?:utm_[^=]*|gclid|gclsrc|gbraid|wbraid|dclid|fbclid|yclid|ysclid|msclkid|igshid|ttclid|twclid|srsltid"
    r"|mc_cid|mc_eid|_ga|_gl|_openstat|_hsenc|_hsmi|mkt_tok|spm|phpsessid|jsessionid)(?:=|$)",
    re.IGNORECASE,
)
_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)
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


def _unescape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    # After a stray percent sign, a bare digit or letter could form an escape that was not there.
    stray = "%" in match.string[max(0, match.start() - 2) : match.start()]
    return character if character in _UNRESERVED and not stray else match[0].upper()

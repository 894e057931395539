"""Reading imported links and lists of seed sites."""

from typing import Any

from processors.urls import site_of
from topics.errors import Refused
from topics.internal.links import Link
from topics.validation.page_ids import normalize_url

MAX_IMPORTED_LINKS = 10_000  # from one source
MAX_IMPORTED_ANCHOR = 200  # characters, and as many for `rel`
MAX_SEEDS = 10_000  # in one list
MAX_TOPIC = 100  # characters of a topic's name


def read_address(given: object, field: str) -> str:
    """Normalise a URL. A bare host stands for its home page."""
    if given is None or given == "":
        raise Refused("invalid_link", f"{field}: is required")
    if isinstance(given, str):
        text = given.strip()
        if url := normalize_url(f"http://{text}" if _is_host(text) else text):
            return url
    raise Refused("invalid_link", f"{field}: {str(given)[:100]!r} is neither an HTTP address nor a host")


def read_site(given: object, field: str = "site") -> str:
    return site_of(read_address(given, field))


def read_link(row: dict[str, Any]) -> Link:
    """A row of an edge list, without its source."""
    anchor, rel = (_words(row.get(name)) for name in ("anchor", "rel"))
    return Link(read_address(row.get("target"), "target"), anchor, rel.lower())


def read_links(rows: object) -> tuple[list[Link], list[str]]:
    """The links of one source, and the reason for each that was skipped."""
    if not isinstance(rows, list) or len(rows) > MAX_IMPORTED_LINKS:
        raise Refused("invalid_event", f"links: must be a list of at most {MAX_IMPORTED_LINKS} links")
    links, skipped = [], []
    for row in rows:
        try:
            links.append(read_link(row if isinstance(row, dict) else {"target": row}))
        except Refused as refusal:
            skipped.append(refusal.detail)
    return links, skipped


def read_topic(given: object) -> str:
    name = "" if given is None else str(given).strip()
    if not 0 < len(name) <= MAX_TOPIC or not name.isprintable():
        raise Refused("invalid_event", f"topic: must be 1 to {MAX_TOPIC} printable characters")
    return name


def read_seeds(sites: object) -> list[str]:
    if not isinstance(sites, list) or len(sites) > MAX_SEEDS:
        raise Refused("invalid_event", f"sites: must be a list of at most {MAX_SEEDS} sites")
    return sorted({read_site(site, "sites") for site in sites})


def _is_host(text: str) -> bool:
    """Tells `shop.test:8080/a` from `mailto:a@shop.test` and from a relative path."""
    authority = text.partition("/")[0]
    if authority.startswith("["):
        return True
    host, colon, port = authority.partition(":")
    return bool(host.strip(".")) and "@" not in host and (not colon or (port.isdigit() and "." in host))


def _words(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())[:MAX_IMPORTED_ANCHOR].rstrip()

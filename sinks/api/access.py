"""Who may call what: keys, scopes, rates, and the guards against other pages in the user's browser."""

import ipaddress
import math
import time
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from processors.urls import site_of
from sinks.api.keys import Key, KeyFile, hash_of
from sinks.api.route import Problem, Route
from sinks.api.settings import AccessSettings, ServiceSettings
from topics.errors import MolvaError, Refused
from topics.events import Change
from topics.reviews import Review
from topics.settings import Settings

caller: ContextVar[Key | None] = ContextVar("caller", default=None)
"""The key of the request under way. There is none in a service without keys, or in background work."""


class Throttled(Problem):
    def __init__(self, detail: str, seconds: float) -> None:
        super().__init__(429, detail, retry_after=math.ceil(seconds))


class Gate:
    def __init__(self, settings: Settings) -> None:
        access, host = settings.get(AccessSettings), settings.get(ServiceSettings).host
        self._file = KeyFile(Path(access.keys_file), required=access.keys_file != AccessSettings().keys_file)
        self._hosts = {"localhost", *(name.lower() for name in access.hosts)}
        self._any_host = access.open and not access.hosts
        self._allowance: dict[str, tuple[float, float]] = {}
        if self._file.current() is None and not access.open and not _is_loopback(host):
            raise MolvaError(
                f"Listening on {host} with no API keys would let anyone read and write: "
                "make a key with `molva keys add`, or pass --open."
            )

    def admit(self, headers: Mapping[str, str], route: Route) -> Key | None:
        """The request's key. Raises a Problem if it may not call the route."""
        if (keys := self._file.current()) is None:
            self._refuse_other_pages(headers, route)
            return None
        if route.scope == "open":
            return None
        scheme, _, secret = headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Problem(401, "An API key is needed, as `Authorization: Bearer KEY`; commands take it from MOLVA_KEY.")
        if not (key := keys.get(hash_of(secret.strip()))):
            raise Problem(401, "The API key is unknown or revoked.")
        # A producer waits for its own writes, and learns nothing by it.
        waiting = route.path == "/v1/settle" and key.allows("write")
        if not (route.scope == "any" or key.allows(route.scope) or waiting):
            raise Problem(403, f"The key {key.name} lacks the scope {route.scope}.")
        self._charge(key)
        return key

    def _refuse_other_pages(self, headers: Mapping[str, str], route: Route) -> None:
        """With no key to tell them apart, any site could make the user's browser call the service."""
        host = headers.get("Host", "localhost").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # A site can point its own name at this machine, and is then of the same origin as the service.
        if route.scope != "open" and not (self._any_host or name in self._hosts or _address(name)):
            raise Problem(403, f"Without API keys the service does not answer as {name}; add it to access.hosts.")
        if route.method != "GET" or route.scope in ("moderate", "admin"):
            origin, site = headers.get("Origin"), headers.get("Sec-Fetch-Site", "none")
            if site not in ("none", "same-origin") or (origin and origin.lower().partition("://")[2] != host):
                raise Problem(403, "A page from another origin may not do this.")

    def _charge(self, key: Key) -> None:
        """A token bucket that holds one second's worth."""
        if not key.rate:
            return
        now, most = time.monotonic(), max(key.rate, 1)
        left, then = self._allowance.get(key.sha256, (most, now))
        left = min(most, left + (now - then) * key.rate)
        if left < 1:
            raise Throttled(f"The key {key.name} may make {key.rate:g} requests a second.", (1 - left) / key.rate)
        self._allowance[key.sha256] = (left - 1, now)


def check_source(key: Key, change: Change) -> None:
    """Refuse a change that belongs to none of the key's sources. A page belongs to its site."""
    record, claimed = change.record, getattr(change.record, "source", None)
    if change.kind == "page":
        if not key.has_source(site_of(change.id)) or (claimed and not key.has_source(claimed)):
            raise _not_its_source(key)
    elif change.kind == "decision" or (record and not key.has_source(claimed)):
        raise _not_its_source(key)
    else:
        _check_id(key, "id", change.id)
        if isinstance(record, Review) and record.author_key:
            _check_id(key, "author_id", record.author_key)


def _check_id(key: Key, field: str, public_id: str) -> None:
    if not key.owns_id(public_id):
        source = public_id.rpartition(":")[0]
        owner = f"the source {source[:80]!r}" if source else "no source"
        raise Refused("forbidden", f"{field}: belongs to {owner}; {_limit_of(key)}")


def check_sites(urls: Iterable[str]) -> None:
    """Refuse work on a site that is none of the caller's sources."""
    if (key := caller.get()) and not all(key.has_source(site_of(url)) for url in urls):
        raise _not_its_source(key)


def _not_its_source(key: Key) -> Refused:
    return Refused("forbidden", f"source: {_limit_of(key)}")


def _limit_of(key: Key) -> str:
    return f"the key {key.name} writes only for {', '.join(key.sources)}"


@lru_cache(maxsize=256)
def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"

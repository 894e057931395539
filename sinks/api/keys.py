"""API keys. Their file holds only hashes, so reading it gives no access."""

import hashlib
import logging
import os
import re
import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from topics.errors import MolvaError

log = logging.getLogger(__name__)

_RELOAD_SECONDS = 1
_URL_OR_URN = re.compile(r"[a-z][a-z0-9+.-]*://|urn:[a-z0-9-]+:", re.IGNORECASE).match

Scope = Literal["read", "write", "moderate", "admin"]
_GRANTED_BY = {
    "read": {"read", "moderate", "admin"},
    "write": {"write", "admin"},
    "moderate": {"moderate", "admin"},
    "admin": {"admin"},
}


class Key(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w.@-]{1,64}$")]
    sha256: str
    scopes: tuple[Scope, ...]
    sources: tuple[Annotated[str, msgspec.Meta(min_length=1)], ...] = ()  # none means any; `a:*` is `a` and `a:ANY`
    rate: Annotated[float, msgspec.Meta(ge=0)] = 0  # requests a second on one replica; 0 is no limit
    body_bytes: Annotated[int, msgspec.Meta(ge=0)] = 0  # 0 takes the service's limit

    def allows(self, scope: Scope) -> bool:
        return not _GRANTED_BY[scope].isdisjoint(self.scopes)

    def has_source(self, source: str | None) -> bool:
        if not self.sources or source in self.sources:
            return True
        return any(own.endswith(":*") and f"{source or ''}:".startswith(own[:-1]) for own in self.sources)

    def owns_id(self, public_id: str) -> bool:
        """Whether a review's, an object's or an author's public id belongs to one of the key's sources.

        `shop:eu:5` can be spelt as the id `eu:5` of `shop` or as the id `5` of `shop:eu`. It belongs to the longer
        source, whether or not that has published anything yet. The colons of a URL or a URN are part of the id.
        """
        if not self.sources:
            return True
        for source in self.sources:
            prefix = f"{source.removesuffix(':*')}:"
            own = public_id.removeprefix(prefix)
            if own != public_id and (source.endswith(":*") or ":" not in own or _URL_OR_URN(own)):
                return True
        return False

    def may_write(self, public_id: str, source: str | None) -> bool:
        return self.allows("write") and self.has_source(source) and self.owns_id(public_id)


def make_key(
    name: str, scopes: Sequence[str], sources: Sequence[str] = (), rate: float = 0, body_bytes: int = 0
) -> tuple[str, Key]:
    """A new secret, and what is kept of it."""
    secret = f"molva_{secrets.token_urlsafe(32)}"
    key = Key(name=name, sha256=hash_of(secret), scopes=())
    return secret, with_rights(key, scopes=scopes, sources=sources, rate=rate, body_bytes=body_bytes)


def with_rights(key: Key, **rights: object) -> Key:
    """The same key with some of its rights replaced."""
    try:
        key = msgspec.convert(msgspec.structs.asdict(key) | rights, Key)
    except msgspec.ValidationError as error:
        raise MolvaError(f"The key is wrong: {error}.") from None
    if key.sources and (key.allows("moderate") or not key.allows("write")):
        raise MolvaError("Sources limit the scope write, and cannot go with moderate or admin.")
    return key


def hash_of(secret: str) -> str:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def read_keys(path: Path) -> list[Key]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Key])
    except OSError as error:
        raise MolvaError(f"The key file {path} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MolvaError(f"The key file {path} is wrong: {error}.") from None


def write_keys(path: Path, keys: list[Key]) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(path.stat().st_mode & 0o777 if path.exists() else 0o600)
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(keys)) + b"\n")
    draft.replace(path)


class KeyFile:
    """Follows the file. Once it has been seen, neither emptying, damaging nor removing it opens the service."""

    def __init__(self, path: Path, required: bool) -> None:
        self._path, self._looked, self._failing = path, time.monotonic(), False
        self._keys = self._read() if required or path.exists() else None

    def current(self) -> dict[str, Key] | None:
        """The keys by their hashes, or None if there has never been a file."""
        if time.monotonic() - self._looked >= _RELOAD_SECONDS:
            self._looked = time.monotonic()
            if self._keys is not None or self._path.exists():
                self._reload()
        return self._keys

    def _reload(self) -> None:
        try:
            self._keys, self._failing = self._read(), False
        except MolvaError as error:
            if not self._failing:
                log.error("%s The last keys stay in force.", error)
            self._keys, self._failing = self._keys or {}, True

    def _read(self) -> dict[str, Key]:
        return {key.sha256: key for key in read_keys(self._path)}

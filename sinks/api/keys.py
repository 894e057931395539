"""API keys. Their file holds only hashes, so reading it gives no access."""

import hashlib
import logging
import os
import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from topics.errors import MolvaError

log = logging.getLogger(__name__)

_RELOAD_SECONDS = 1


class Key(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w.@-]{1,64}$")]
    sha256: str
    scopes: tuple[Literal["read", "write", "admin"], ...]
    sources: tuple[Annotated[str, msgspec.Meta(pattern="^[^:]+$")], ...] = ()  # none means any
    rate: Annotated[float, msgspec.Meta(ge=0)] = 0  # requests a second on one replica; 0 is no limit
    body_bytes: Annotated[int, msgspec.Meta(ge=0)] = 0  # 0 takes the service's limit


def make_key(
    name: str, scopes: Sequence[str], sources: Sequence[str] = (), rate: float = 0, body_bytes: int = 0
) -> tuple[str, Key]:
    """A new secret, and what is kept of it."""
    if sources and ("admin" in scopes or "write" not in scopes):
        raise MolvaError("Sources limit the scope write, and cannot go with admin.")
    secret = f"molva_{secrets.token_urlsafe(32)}"
    rights = {"scopes": scopes, "sources": sources, "rate": rate, "body_bytes": body_bytes}
    try:
        return secret, msgspec.convert({"name": name, "sha256": hash_of(secret), **rights}, Key)
    except msgspec.ValidationError as error:
        raise MolvaError(f"The key is wrong: {error}.") from None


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

"""The binary form of internal records, in messages and in tables."""

import base64
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
import xxhash

from topics.errors import MolvaError

T = TypeVar("T")

FORMAT = 2
"""The version of every internal message, changelog and table."""

# Equal records must give equal bytes, since digests of them decide ties and spot unchanged work.
pack = msgspec.msgpack.Encoder(order="deterministic").encode


def unpack(data: bytes | memoryview, model: type[T]) -> T:
    return cast(T, decoder(cast(Any, model)).decode(data))


def unpack_optional(data: bytes | None, model: type[T]) -> T | None:
    return None if data is None else unpack(data, model)


@cache
def decoder(model: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(model)


@cache
def json_decoder(model: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(model)


def digest(data: bytes) -> int:
    return xxhash.xxh3_64_intdigest(data)


def to_token(data: bytes) -> str:
    """Bytes as text that needs no escaping in a URL, for cursors and the like."""
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_token(token: str) -> bytes:
    """It may raise ValueError."""
    return base64.urlsafe_b64decode(f"{token}==")


def check_format(found: int, where: str) -> None:
    if found > FORMAT:
        raise MolvaError(f"{where} has format {found} and this release reads up to {FORMAT}: upgrade Molva.")

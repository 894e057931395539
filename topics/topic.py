"""What a topic is, and how its records become messages and back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, TypeVar

import msgspec

from topics.errors import Refused
from topics.events import Kind, parse_json, read_event
from topics.packing import FORMAT, check_format, decoder, json_decoder, pack

T = TypeVar("T")

BUNDLE_BYTES = 256 * 1024

SIGNATURE = b"\xc1Molva"
"""What follows the format byte of an internal message from format 2 on. It tells a later release from stray bytes."""

_HEADER = bytes([FORMAT]) + SIGNATURE

PADDING_KEY = b"\0"
"""With no value, the key of a message that says nothing and is written only for its transaction's marker."""


class Form(Enum):
    EVENTS = "one JSON event per message, from any producer"
    SHUFFLE = "many packed records per message, between stages"
    PUBLIC = "compacted, the full JSON state of one key per message"
    STATE = "compacted, the full packed state of one key per message"
    LOG = "one JSON record per message"
    CHANGELOG = "compacted, the logged tables of one stage"

    @property
    def compacted(self) -> bool:
        return self in (Form.PUBLIC, Form.STATE, Form.CHANGELOG)


class Message(msgspec.Struct, frozen=True, gc=False):
    topic: str  # without the prefix
    partition: int
    key: bytes | None
    value: bytes | None
    offset: int = -1
    timestamp: int = 0
    epoch: int = -1  # of the partition's leader that wrote it


@dataclass(frozen=True, eq=False)
class Topic(Generic[T]):
    """A reader gets records of type T, or from a compacted topic pairs of a key and a T that is None once deleted."""

    name: str
    form: Form
    model: Any = None
    kind: Kind | None = None  # of the events on an input topic

    def decode(self, message: Message) -> Sequence[Any]:
        value = message.value
        if value is None and message.key == PADDING_KEY:
            return []
        if self.kind:
            return [read_event(self.kind, parse_json(value or b""), message.timestamp, message.offset)]
        try:
            if self.form is Form.SHUFFLE:
                records: list[Any] = decoder(list[self.model]).decode(self._body(value))  # type: ignore[name-defined]
                return records
            if self.form is Form.LOG:
                return [json_decoder(self.model).decode(value or b"")]
            key = (message.key or b"").decode()
            if value is None:
                return [(key, None)]
            if self.form is Form.PUBLIC:
                return [(key, json_decoder(self.model).decode(value))]
            return [(key, decoder(self.model).decode(self._body(value)))]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refused("unreadable", f"not a message of {self.name}: {error}") from None

    def encode(self, record: object) -> bytes:
        """The value of a message that holds one record."""
        if self.form is Form.SHUFFLE:
            return next(bundle([pack(record)]))
        return _HEADER + pack(record) if self.form is Form.STATE else msgspec.json.encode(record)

    def _body(self, value: bytes | None) -> memoryview:
        if value and value.startswith(SIGNATURE, 1):
            check_format(value[0], f"A message on {self.name}")
            return memoryview(value)[len(_HEADER) :]
        if value and value[0] == 1:  # format 1 had no signature
            return memoryview(value)[1:]
        raise Refused("unreadable", f"not a message of {self.name}")


def bundle(packed: Sequence[bytes]) -> Iterator[bytes]:
    """Join packed records into shuffle messages: the header, then a MessagePack array."""
    start = 0
    while start < len(packed):
        end, size = start + 1, len(packed[start])
        while end < len(packed) and size + len(packed[end]) <= BUNDLE_BYTES:
            size += len(packed[end])
            end += 1
        yield b"".join([_HEADER, b"\xdd", (end - start).to_bytes(4), *packed[start:end]])
        start = end

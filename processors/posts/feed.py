"""Converting the messages of a user's own Kafka topic, plain or from Debezium, to review events."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from processors.posts.mapping import Mapping
from processors.posts.mongo import plain
from processors.posts.values import convert
from topics.errors import Refused
from topics.events import FUTURE_MS, parse_json
from topics.topic import Message
from topics.validation.fields import instant, invalid, microseconds

_UNAVAILABLE = "__debezium_unavailable_value"


class Feed:
    """Reads one partition, and dates its changes so that their versions rise with their offsets.

    A change's version is its own time, or one microsecond per offset after an earlier change if that is later. So it
    depends only on the messages up to it, and a message that is read again gets the same version.
    """

    def __init__(self, mapping: Mapping, as_json: Callable[[bytes], bytes] = bytes, base: int = 0) -> None:
        """`as_json` reads a key or a value that a Schema Registry has framed."""
        self.mapping, self._as_json = mapping, as_json
        self.base = base  # the highest of time minus offset so far, in microseconds; all that a restart must know

    def event(self, message: Message, now_ms: int) -> dict[str, Any] | None:
        """The message's review event, or None if it carries none."""
        if not (event := self._read(message)):
            return None
        time, limit = _time_of(event, message), (now_ms + FUTURE_MS) * 1000
        if self.mapping.envelope == "none" and event.get("updated_at"):  # the row's own version stands
            if time <= limit:
                self._advance(time, message)
            return event
        # A change was made before its message, and that before now. A wrong clock must not date all later changes.
        time = min(time, message.timestamp * 1000)
        if time <= limit or not self.base:
            self._advance(min(time, now_ms * 1000), message)
        return event | {"updated_at": convert(self.base + message.offset, "epoch_us", "updated_at")}

    def recall(self, message: Message, now_ms: int) -> None:
        """Advance `base` past a message that was imported earlier, when no saved `base` covers it."""
        with suppress(Refused):
            if (event := self._read(message)) and (time := _time_of(event, message)) <= (now_ms + FUTURE_MS) * 1000:
                self._advance(time, message)

    def _advance(self, time: int, message: Message) -> None:
        self.base = max(self.base, time - message.offset)

    def _read(self, message: Message) -> dict[str, Any] | None:
        value, key = message.value and self._as_json(message.value), message.key or b""
        if self.mapping.envelope == "debezium":
            return None if value is None else self._from_envelope(_row(value), key)  # a tombstone follows a delete
        return self._from_tombstone(self._as_json(key)) if value is None else self.mapping.event(_row(value))

    def _from_envelope(self, envelope: dict[str, Any], key: bytes) -> dict[str, Any] | None:
        operation = envelope.get("op")
        if operation == "m":
            return None
        if operation not in ("c", "u", "r", "d"):
            raise invalid("op", "must be c, u, r or d; a truncate does not say which reviews went")
        row, source = envelope.get(side := "before" if operation == "d" else "after"), envelope.get("source")
        if not isinstance(source, dict):
            raise invalid("source", "must be a JSON object")
        if source.get("connector") == "mongodb" or isinstance(row, str):
            row = self._document(row, key, deleted=operation == "d")
        if not isinstance(row, dict):
            raise invalid(side, "must be the row, as a JSON object")
        unit = next((unit for unit in ("ns", "us") if source.get(f"ts_{unit}")), "ms")
        time = convert(source.get(f"ts_{unit}"), f"epoch_{unit}", f"source.ts_{unit}")
        if operation == "d":
            return self.mapping.event(row, updated_at=time, deleted=True)
        for target in self.mapping.fields.keys() & {"title", "text", "pros", "cons"}:
            if self.mapping.value(target, row) == _UNAVAILABLE:
                refusal = invalid(target, "was left out of the change; set the table's REPLICA IDENTITY to FULL")
                raise self.mapping.in_own_words(refusal)
        return self.mapping.event(row, updated_at=time)

    def _document(self, given: object, key: bytes, *, deleted: bool) -> object:
        """MongoDB's connector sends a document as text, and of a deleted one only the id, in the key."""
        if given is None and not deleted:
            raise invalid("after", "is missing; set the connector's capture.mode to change_streams_update_full")
        if given is None:
            given = f'{{"_id": {_row(self._as_json(key)).get("id", "null")}}}'
        return plain(parse_json(given)) if isinstance(given, str) else given

    def _from_tombstone(self, key: bytes) -> dict[str, Any]:
        if key.lstrip().startswith(b"{"):
            return self.mapping.event(_row(key), deleted=True, updated_at=None)
        try:
            return self.mapping.event({}, id=key.decode().strip('"'), deleted=True, updated_at=None)
        except UnicodeDecodeError:
            raise invalid("key", "a tombstone's key must be the id, as text") from None


def _time_of(event: dict[str, Any], message: Message) -> int:
    given = event.get("updated_at")
    return microseconds(instant(given, "updated_at")) if given else message.timestamp * 1000


def _row(data: bytes) -> dict[str, Any]:
    """Parse a row, without the envelope that Kafka Connect's JSON converter adds when schemas are on."""
    row = parse_json(data)
    if isinstance(row, dict) and row.keys() == {"schema", "payload"}:
        row = row["payload"]
    if not isinstance(row, dict):
        raise Refused("invalid_event", "message: must be a JSON object")
    return row

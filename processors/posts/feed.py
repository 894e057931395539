"""The messages of a user's own topic, as review events."""

from datetime import timedelta
from typing import Any

from processors.posts.mapping import Mapping
from processors.posts.values import convert
from topics.errors import Refused
from topics.events import parse_json
from topics.fields import instant, invalid, iso

_UNAVAILABLE = "__debezium_unavailable_value"
_REMEMBERED = 50_000


class Feed:
    """An event's version is the source's own time of the change, so reading a message again does no harm."""

    def __init__(self, mapping: Mapping) -> None:
        self.mapping = mapping
        self._last: dict[object, tuple[str, int, int]] = {}  # by id: the latest time, offset, and ties so far

    def event(self, key: bytes | None, value: bytes | None, timestamp_ms: int, offset: int) -> dict[str, Any] | None:
        """None for a message that says nothing of a review."""
        mapping = self.mapping
        if mapping.envelope == "debezium":
            event = None if value is None else self._from_envelope(_row(value))  # a tombstone only follows a delete
        elif value is None:
            event = self._from_tombstone(key or b"")
        else:
            event = mapping.event(_row(value))
        if event:
            time = event.get("updated_at") or convert(timestamp_ms, "epoch_ms", "timestamp")
            event["updated_at"] = self._after_ties(event.get("id"), time, offset)
        return event

    def _from_envelope(self, envelope: dict[str, Any]) -> dict[str, Any] | None:
        operation = envelope.get("op")
        if operation == "m":
            return None
        if operation not in ("c", "u", "r", "d"):
            raise invalid("op", "must be c, u, r or d; a truncate does not say which reviews went")
        row, source = envelope.get(side := "before" if operation == "d" else "after"), envelope.get("source")
        if not isinstance(row, dict):
            raise invalid(side, "must be the row, as a JSON object")
        if not isinstance(source, dict):
            raise invalid("source", "must be a JSON object")
        unit = "us" if source.get("ts_us") else "ms"
        time = convert(source.get(f"ts_{unit}"), f"epoch_{unit}", f"source.ts_{unit}")
        if operation == "d":
            return self.mapping.event(row, updated_at=time, deleted=True)
        for target in self.mapping.fields.keys() & {"title", "text", "pros", "cons"}:
            if self.mapping.value(target, row) == _UNAVAILABLE:
                refusal = invalid(target, "was left out of the change; set the table's REPLICA IDENTITY to FULL")
                raise self.mapping.in_own_words(refusal)
        return self.mapping.event(row, updated_at=time)

    def _from_tombstone(self, key: bytes) -> dict[str, Any]:
        if key.lstrip().startswith(b"{"):
            return self.mapping.event(_row(key), deleted=True, updated_at=None)
        try:
            return self.mapping.event({}, id=key.decode().strip('"'), deleted=True, updated_at=None)
        except UnicodeDecodeError:
            raise invalid("key", "a tombstone's key must be the id, as text") from None

    def _after_ties(self, key: object, time: str, offset: int) -> str:
        """Changes in one database transaction share a time. Each later one is put a microsecond after the last."""
        last_time, last_offset, ties = self._last.pop(key, ("", 0, 0))
        ties = ties + 1 if time == last_time and offset > last_offset else 0
        if len(self._last) >= _REMEMBERED:
            self._last = dict(list(self._last.items())[_REMEMBERED // 2 :])
        self._last[key] = (time, offset, ties)
        return iso(instant(time, "updated_at") + timedelta(microseconds=ties)) if ties else time


def _row(data: bytes) -> dict[str, Any]:
    """Without the wrapping that Kafka Connect's JSON converter adds when schemas are on."""
    row = parse_json(data)
    if isinstance(row, dict) and row.keys() == {"schema", "payload"}:
        row = row["payload"]
    if not isinstance(row, dict):
        raise Refused("invalid_event", "message: must be a JSON object")
    return row

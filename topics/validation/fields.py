"""Reading the fields that all events share."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, TypeVar

import msgspec

from topics.errors import Refused

T = TypeVar("T", bound=msgspec.Struct)

MAX_ID = 512
MAX_PUBLIC_ID = 2 * MAX_ID + 1
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def invalid(field: str, problem: str) -> Refused:
    return Refused("invalid_event", f"{field}: {problem}")


def identifier(value: object, field: str, longest: int = MAX_ID) -> str:
    """An id as text. Whole numbers are welcome, since databases hand them out."""
    if type(value) is str and value.isalnum() and len(value) <= longest:  # most are
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if value is None or (isinstance(value, str) and not value.strip()):
        raise invalid(field, "is required")
    if not isinstance(value, str):
        raise invalid(field, "must be text or a whole number")
    if len(value) > longest or _CONTROL.search(value):
        raise invalid(field, f"must have at most {longest} characters and no control character")
    return value.strip()


def public_id(event: dict[str, Any]) -> str:
    if (source := event.get("source")) is None:
        return identifier(event.get("id"), "id", MAX_PUBLIC_ID)  # a delete names its record by the public id alone
    return f"{identifier(source, 'source')}:{identifier(event.get('id'), 'id')}"


def instant(value: object, field: str) -> datetime:
    """An ISO 8601 date or time in UTC, which is assumed where no zone is given."""
    try:
        parsed = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        raise invalid(field, f"{str(value)[:40]!r} is not an ISO 8601 date such as 2025-01-31T12:00:00Z") from None


def iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def present(event: dict[str, Any]) -> dict[str, Any]:
    """A copy without the fields that are null or empty, as both mean "not given"."""
    return {name: value for name, value in event.items() if value is not None and value != ""}


def build(model: type[T], event: dict[str, Any], path: str = "") -> T:
    """Check an event's types, and keep the fields that the model lacks under `attributes`."""
    known = _names(model)
    if not known.issuperset(event) and isinstance(given := event.get("attributes", {}), dict):
        extra = {name: event[name] for name in event if name not in known}
        event = {name: event[name] for name in event if name in known} | {"attributes": given | extra}
    try:
        return msgspec.convert(event, model, strict=False)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        raise invalid(path + (where.rstrip("`") or "event"), problem[0].lower() + problem[1:]) from None


@cache
def _names(model: type[msgspec.Struct]) -> frozenset[str]:
    return frozenset(model.__struct_fields__)

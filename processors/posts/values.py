"""The types that a mapping can give a parameter. Each also accepts text, since forms send nothing else."""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from topics.errors import Refused
from topics.validation.fields import instant, invalid, iso

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TRUTH = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def _text(value: object) -> str:
    if type(value) not in (str, int, float):
        raise ValueError
    return str(value)


def _number(value: object) -> float:
    if not math.isfinite(number := float(_text(value))):
        raise ValueError
    return number


def _integer(value: object) -> int:
    number = Decimal(_text(value))
    if not -(2**63) <= number < 2**63 or number != int(number):
        raise ValueError
    return int(number)


def _epoch(microseconds: int | Decimal, value: object) -> str:
    if isinstance(value, str) and value[4:5] == "-":  # Avro and MongoDB know that it is a time, and give it as one
        return iso(instant(value, ""))
    if not abs(count := Decimal(_text(value))) < 2**63:
        raise ValueError
    return iso(_EPOCH + timedelta(microseconds=int(count * microseconds)))


_TYPES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "text": (_text, "text"),
    "number": (_number, "a number"),
    "integer": (_integer, "a whole number"),
    "boolean": (lambda value: _TRUTH[str(value).lower()], "true or false"),
    "list": (lambda value: [_text(item) for item in (value if isinstance(value, list) else [value])], "a list of text"),
    "date": (lambda value: iso(instant(value, "")), "an ISO 8601 date such as 2025-01-31T12:00:00Z"),
    "epoch_days": (partial(_epoch, 86_400_000_000), "days since 1970"),
    "epoch_s": (partial(_epoch, 1_000_000), "seconds since 1970"),
    "epoch_ms": (partial(_epoch, 1000), "milliseconds since 1970"),
    "epoch_us": (partial(_epoch, 1), "microseconds since 1970"),
    "epoch_ns": (partial(_epoch, Decimal("0.001")), "nanoseconds since 1970"),
}
TYPES = tuple(_TYPES)


def convert(value: object, kind: str, parameter: str) -> Any:
    read, wanted = _TYPES[kind]
    try:
        return read(value)
    except (ValueError, ArithmeticError, KeyError, Refused):
        raise invalid(parameter, f"must be {wanted}") from None

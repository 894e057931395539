"""MongoDB's extended JSON, in which Debezium sends documents."""

from typing import Any

from processors.posts.values import convert

_NUMBERS = {"$numberInt": "integer", "$numberLong": "integer", "$numberDouble": "number", "$numberDecimal": "number"}


def plain(value: Any) -> Any:
    """A value with text and numbers in place of wrappers such as {"$oid": ...} and {"$date": ...}."""
    if isinstance(value, list):
        return list(map(plain, value))
    if not isinstance(value, dict):
        return value
    match {name: plain(inner) for name, inner in value.items()}:
        case {"$date": int(time)}:
            return convert(time, "epoch_ms", "$date")
        case {"$binary": {"base64": text}} | {"$binary": text} | {"$oid": text} | {"$uuid": text} | {"$date": text}:
            return text
        case document:
            if len(document) == 1 and (name := next(iter(document))) in _NUMBERS:
                return convert(document[name], _NUMBERS[name], name) if document[name] != "NaN" else None
            return document

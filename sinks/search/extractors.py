"""Where a field's values come from: a path into the record, or a function of one."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from types import NoneType
from typing import Any

from processors.ratings.stars import star_of
from processors.urls import site_of
from topics.validation.page_ids import normalize_url

Extractor = Callable[[Sequence[Any]], list[Any]]
"""From records to a value for each: None, a scalar or a list."""

_NEUTRAL = 0.2
_SOURCE = re.compile(r"(?:(\w+)\((.+)\)|([^()]+))")


def number(value: object) -> float:
    """NaN for all that is no finite number. Feeds often give numbers as text."""
    try:
        found = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return found if math.isfinite(found) else math.nan


def seconds(value: object) -> float:
    """An ISO 8601 date as seconds since 1970, or NaN."""
    try:
        moment = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError, OverflowError):
        return math.nan


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _sites(urls: Any) -> str | list[str] | None:
    normal = (normalize_url(url if "://" in url else f"http://{url}") for url in map(str, listed(urls)))
    sites = [site_of(url) for url in normal if url]
    return sites if isinstance(urls, list) else next(iter(sites), None)


def _mood(value: Any) -> str | None:
    score = number(value)
    return (
        None if math.isnan(score) else "neutral" if abs(score) < _NEUTRAL else "positive" if score > 0 else "negative"
    )


def _aspects(polarity: str) -> Callable[[Any], list[str]]:
    return lambda aspects: [a.name for a in listed(aspects) if getattr(a, "polarity", None) == polarity]


FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "site": _sites,
    "star": lambda value: str(star_of(value)) if isinstance(value, int | float) else None,
    "mood": _mood,
    "praised": _aspects("positive"),
    "criticised": _aspects("negative"),
    "year": lambda value: str(value)[:4],
    "month": lambda value: str(value)[:7],
    "count": lambda value: len(listed(value)),
    "split": lambda value: [part.strip() for item in listed(value) for part in str(item).split(",")],
}


@cache
def extractor(source: str, model: type) -> Extractor:
    """Raises ValueError for a source that no record of the model can have."""
    if not (parsed := _SOURCE.fullmatch(source)):
        raise ValueError(f"{source!r} is neither a path nor function(path)")
    name, (first, *rest) = parsed[1], (parsed[2] or parsed[3]).split(".")
    if name and name not in FUNCTIONS:
        raise ValueError(f"there is no function {name!r}; there are {', '.join(FUNCTIONS)}")
    if first.startswith("_") or not hasattr(model, first):
        raise ValueError(f"records have no {first!r}; a producer's own field is attributes.{first}")

    getter = attrgetter(first)

    def apply(values: list[Any]) -> list[Any]:
        function, keeps_empty = FUNCTIONS[name], name == "count"
        return [function(v) if keeps_empty or (v is not None and v != []) else None for v in values]

    def extract(records: Sequence[Any]) -> list[Any]:
        values = list(map(getter, records))
        for step in rest:
            values = [None if value is None else _step(value, step) for value in values]
        if not name:
            return values
        if set(map(type, values)) <= {float, NoneType}:  # ratings and sentiments, of which few are distinct
            distinct = list(set(values))
            return list(map(dict(zip(distinct, apply(distinct), strict=True)).__getitem__, values))
        return apply(values)

    return extract


def _step(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return value.get(name)
    if isinstance(value, list):
        return [found for item in value for found in listed(_step(item, name))]
    found = getattr(value, name, None)
    return None if callable(found) else found

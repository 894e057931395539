"""Turning the values inside nested cells into columns of their own, named by their paths."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ops.files.fields.columns import Columns
from ops.files.fields.geometry import position
from ops.files.fields.values import nested
from ops.files.fields.vocabulary import fold, words

Header = tuple[str, ...]
Plan = list[tuple[int, bool, list[tuple[str, list[str]]]]]
"""The columns in which paths start: the index, whether it is a geometry, and each path with its further steps."""

_GEOMETRIES = words("geometry")
_NESTED_FIELDS = ("object", "attributes")
_JOINED_FIELDS = ("text", "pros", "cons")
_folded = lru_cache(maxsize=10_000)(fold)


class Paths:
    """Follows the paths that `Columns` knows. A step is a key, an index, or `*`. A key is looked for in each item."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._under: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)  # by the column in which they start
        for path in columns.paths:
            steps = [step for step in re.split(r"[][.]", path.removeprefix("$")) if step]
            for cut in range(1, len(steps)):  # a column's own name may have dots
                self._under[fold("".join(steps[:cut]))].append((path, steps[cut:]))
        self._plan = lru_cache(maxsize=1000)(self._make_plan)
        self._last: tuple[Header, Plan] = (), []

    def possible(self, header: Header) -> list[str]:
        """The paths that start in one of these columns."""
        return [path for _, _, paths in self._plan(header) for path, _ in paths]

    def spread(self, header: Header, cells: Sequence[Any]) -> tuple[Header, Sequence[Any]]:
        """A row with a column for each path that leads to a value. A cell stays if it holds more than those."""
        if header is not self._last[0]:
            self._last = header, self._plan(header)
        for n, is_geometry, _ in self._last[1]:
            if is_geometry or (n < len(cells) and (type(cell := cells[n]) is not str or cell[:1] in ("[", "{"))):
                return self._spread(header, cells)
        return header, cells

    def _spread(self, header: Header, cells: Sequence[Any]) -> tuple[Header, Sequence[Any]]:
        found: dict[str, Any] = {}
        renamed: dict[int, str | None] = {}
        for n, is_geometry, paths in self._plan(header):
            cell = cells[n] if n < len(cells) else None
            value = (is_geometry and position(cell)) or nested(cell, header[n])
            if type(value) is not dict and type(value) is not list:
                continue
            taken = 0
            for path, steps in paths:
                if ends := _follow(value, steps):
                    values = [end for end in ends if end is not None and end != ""]
                    if values or path in self._columns.mapped:
                        found[path] = self._one(values, path)
                        taken += _count(values)
            field = self._columns.field_of(header[n])
            if taken >= _count(value) and header[n] not in self._columns.mapped:
                renamed[n] = None
            elif field and field not in _NESTED_FIELDS and (taken or _has_keys(value)):
                renamed[n] = f"attributes.{header[n]}"
        if not (found or renamed):
            return header, cells
        pairs = ((renamed.get(n, name), cell) for n, (name, cell) in enumerate(zip(header, cells, strict=False)))
        kept = [*((name, cell) for name, cell in pairs if name is not None), *found.items()]
        return tuple(name for name, _ in kept), [cell for _, cell in kept]

    def _make_plan(self, header: Header) -> Plan:
        names = [fold(name) for name in header]
        plan = []
        for n, name in enumerate(names):
            under = self._under.get("geometry" if name in _GEOMETRIES else name, ())
            if paths := [(path, steps) for path, steps in under if fold(path) not in names or fold(path) == name]:
                plan.append((n, name in _GEOMETRIES, paths))
        return plan

    def _one(self, values: list[Any], path: str) -> Any:
        """One cell from all that a path leads to. A field that holds one value takes the first."""
        field = self._columns.field_of(path) or ""
        if len(values) > 1 and field in _JOINED_FIELDS:
            return "\n".join(map(str, values))
        if len(values) > 1 and (self._columns.is_list(field) or field.startswith("attributes.")):
            return values
        return values[0] if values else None


def _follow(value: Any, steps: list[str]) -> list[Any]:
    found = [value]
    for step in steps:
        found = [inner for outer in found for inner in _step(outer, step)]
    return [item for end in found for item in (end if type(end) is list else [end])]


def _step(value: Any, step: str) -> list[Any]:
    value = nested(value, step)
    if type(value) is dict:
        if step in value:
            return [value[step]]
        return [inner for key, inner in value.items() if step == "*" or _folded(key) == _folded(step)]
    if type(value) is not list:
        return [value] if step in ("0", "*") else []  # XML does not tell a list of one from its item
    if step.isdecimal():
        return value[int(step) : int(step) + 1]
    return value if step == "*" else [inner for item in value for inner in _step(item, step)]


def _count(value: Any) -> int:
    """How many plain values it holds."""
    if type(value) is dict or type(value) is list:
        return sum(map(_count, value.values() if type(value) is dict else value))
    return value is not None and value != ""


def _has_keys(value: Any) -> bool:
    return type(value) is dict or any(type(item) is dict for item in value)

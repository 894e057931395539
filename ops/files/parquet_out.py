"""Writing rows as Parquet, with types learnt from their values."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import msgspec
import pyarrow
import pyarrow.parquet

from sinks.archive.columns import FREE_FORM, PLAIN, TEXT, TIME, Row, is_time, schema_of, table_of
from topics.errors import Refused
from topics.validation.fields import instant

_ROW_GROUP = 20_000
_MAX_MEMBERS = 200  # objects with more keys among them are maps


class Shape:
    """All that has been seen at one place in the rows."""

    def __init__(self) -> None:
        self._types: set[type] = set()
        self._members: dict[str, Shape] = defaultdict(Shape)  # a list's items are under ""
        self._all_times = True

    def add(self, value: Any, name: str = "") -> None:
        if value is None:
            return
        self._types.add(float if type(value) is int and abs(value) >= 2**63 else type(value))
        if type(value) is dict and name != "attributes" and (not name or len(self._members) <= _MAX_MEMBERS):
            for key, inner in value.items():
                self._members[key].add(inner, key)
        elif type(value) is list:
            for inner in value:
                self._members[""].add(inner, "item")
        elif type(value) is str and self._all_times:
            self._all_times = is_time(name) and _is_iso(value)

    def arrow_type(self, name: str = "") -> pyarrow.DataType:
        """Where values of several types meet, all are text."""
        if self._types == {dict}:
            fixed = 0 < len(self._members) <= _MAX_MEMBERS
            return pyarrow.struct(self.fields()) if fixed else FREE_FORM
        if self._types == {list}:
            return pyarrow.list_(self._members[""].arrow_type())
        if self._types <= {str}:
            return TIME if is_time(name) and self._all_times else TEXT
        if self._types == {int, float}:
            return PLAIN[float]
        return PLAIN.get(next(iter(self._types)), TEXT) if len(self._types) == 1 else TEXT

    def fields(self) -> list[tuple[str, pyarrow.DataType]]:
        return [(name, member.arrow_type(name)) for name, member in self._members.items()]


def write_parquet(rows: Iterator[Row], shape: Shape, model: type[msgspec.Struct] | None, out: IO[bytes]) -> None:
    """A column that the model has takes its type from there, so it has one type in every export, even if empty."""
    known = {field.name: field.type for field in schema_of(model)} if model else {}
    schema = pyarrow.schema([(name, known.get(name, kind)) for name, kind in shape.fields() or known.items()])
    with pyarrow.parquet.ParquetWriter(out, schema, compression="zstd") as writer:
        while batch := list(islice(rows, _ROW_GROUP)):
            writer.write_table(table_of(batch, schema))


def _is_iso(text: str) -> bool:
    try:
        return bool(instant(text, ""))
    except Refused:
        return False

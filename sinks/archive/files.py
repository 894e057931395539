"""The archive's Parquet files: their columns, and replacing rows in one."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec
import orjson
import pyarrow
import pyarrow.compute
import pyarrow.parquet
from msgspec import inspect

from processors.state.disk import sync
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument

Row = dict[str, Any]

_TIMES = ("published_at", "updated_at", "fetched_at")
_TIME = pyarrow.timestamp("us", "UTC")
_PLAIN = {
    inspect.StrType: pyarrow.string(),
    inspect.FloatType: pyarrow.float64(),
    inspect.IntType: pyarrow.int64(),
    inspect.BoolType: pyarrow.bool_(),
    inspect.LiteralType: pyarrow.string(),
}


class LinkRow(msgspec.Struct):
    source: str
    target: str
    anchor: str
    rel: str


def _column_type(found: inspect.Type) -> Any:
    """The Arrow type of a field, or None for one that is kept as JSON."""
    if isinstance(found, inspect.UnionType):
        kinds = [kind for kind in found.types if not isinstance(kind, inspect.NoneType)]
        return _column_type(kinds[0]) if len(kinds) == 1 else None
    if isinstance(found, inspect.ListType):
        return pyarrow.list_(item) if (item := _column_type(found.item_type)) else None
    return _PLAIN.get(type(found))


class Layout:
    """The columns of one table. The first holds the key of the record that a row comes from."""

    def __init__(self, model: type[msgspec.Struct]) -> None:
        described = inspect.type_info(model)
        assert isinstance(described, inspect.StructType)
        self._types = {field.encode_name: _column_type(field.type) for field in described.fields}
        self.key = "id" if "id" in self._types else "source"

    def table(self, rows: Sequence[Row]) -> pyarrow.Table:
        columns = {}
        for name, kind in self._types.items():
            values = [row.get(name) for row in rows]
            if kind is None:
                values = [None if value is None else orjson.dumps(value).decode() for value in values]
            column = pyarrow.array(values, kind or pyarrow.string())
            columns[name] = _times(column) if name in _TIMES else column
        return pyarrow.table(columns)


def _times(column: pyarrow.Array) -> pyarrow.Array:
    try:
        return column.cast(_TIME)
    except pyarrow.ArrowInvalid:  # one date that Arrow cannot read must not hold up the archive
        if len(column) == 1:
            return pyarrow.nulls(1, _TIME)
        return pyarrow.concat_arrays([_times(column[: len(column) // 2]), _times(column[len(column) // 2 :])])


LAYOUTS = {
    "reviews": Layout(ReviewDocument),
    "pages": Layout(PageDocument),
    "objects": Layout(Cluster),
    "links": Layout(LinkRow),
    "imported-links": Layout(LinkRow),
}


def read_keys(path: Path, layout: Layout) -> list[str]:
    """The records that a file holds rows of. One that cannot be read is a copy of nothing."""
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            return list(file.read([layout.key])[layout.key].unique().to_pylist())
    except pyarrow.ArrowInvalid:
        return []


def replace_rows(path: Path, layout: Layout, keys: Collection[str], rows: Sequence[Row]) -> None:
    """Drop the rows of some keys and add others. Doing it twice changes nothing, and readers see before or after."""
    table = layout.table(rows)
    if path.exists():
        with pyarrow.parquet.ParquetFile(path) as file:
            old = file.read()
        dropped = pyarrow.compute.is_in(old[layout.key], pyarrow.array(keys, pyarrow.string()))
        table = pyarrow.concat_tables([old.filter(pyarrow.compute.invert(dropped)), table], promote_options="default")
    draft = path.with_name(f".{path.stem}.draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    if table.num_rows:
        pyarrow.parquet.write_table(table, draft, compression="zstd")
        sync(draft)
        draft.replace(path)
    else:
        draft.unlink(missing_ok=True)
        path.unlink(missing_ok=True)
    sync(path.parent)

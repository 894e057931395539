"""Arrow columns for Molva's records, in the archive and in Parquet exports."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import msgspec
import orjson
import pyarrow
from msgspec import inspect
from pyarrow import types

from topics.errors import Refused
from topics.validation.fields import instant

Row = dict[str, Any]

TEXT, TIME = pyarrow.string(), pyarrow.timestamp("us", "UTC")
FREE_FORM = pyarrow.map_(TEXT, TEXT)
"""For `attributes`, whose keys and types no schema can know. A value that is not text is written as JSON."""

PLAIN = {str: TEXT, float: pyarrow.float64(), int: pyarrow.int64(), bool: pyarrow.bool_()}

_SCALARS = {inspect.FloatType: float, inspect.IntType: int, inspect.BoolType: bool}


def is_time(name: str) -> bool:
    return name.endswith("_at")


def schema_of(model: type[msgspec.Struct]) -> pyarrow.Schema:
    return pyarrow.schema(_arrow_type(inspect.type_info(model)))


def table_of(rows: Sequence[Row], schema: pyarrow.Schema) -> pyarrow.Table:
    columns = [pyarrow.array(map(_fitter(f.type), (row.get(f.name) for row in rows)), f.type) for f in schema]
    return pyarrow.table(columns, schema=schema)


def _arrow_type(found: inspect.Type, name: str = "") -> pyarrow.DataType:
    if isinstance(found, inspect.UnionType):
        kinds = [kind for kind in found.types if not isinstance(kind, inspect.NoneType)]
        return _arrow_type(kinds[0], name) if len(kinds) == 1 else TEXT
    if isinstance(found, inspect.StructType):
        return pyarrow.struct([(field.encode_name, _arrow_type(field.type, field.name)) for field in found.fields])
    if isinstance(found, inspect.CollectionType):
        return pyarrow.list_(_arrow_type(found.item_type))
    if isinstance(found, inspect.DictType):
        return pyarrow.map_(TEXT, _arrow_type(found.value_type))
    scalar = _SCALARS.get(type(found), str)
    return TIME if scalar is str and is_time(name) else PLAIN[scalar]


def _fitter(kind: pyarrow.DataType) -> Callable[[Any], Any]:
    """A function that turns a JSON value into what Arrow takes for a type."""
    if types.is_struct(kind):
        members = [(field.name, _fitter(field.type)) for field in kind]
        return lambda value: None if value is None else {name: fit(value.get(name)) for name, fit in members}
    if types.is_map(kind):
        fit = _fitter(kind.item_type)
        return lambda value: None if value is None else [(key, fit(inner)) for key, inner in value.items()]
    if types.is_list(kind):
        fit = _fitter(kind.value_type)
        return lambda value: None if value is None else list(map(fit, value))
    if kind == PLAIN[float]:
        return lambda value: None if value is None else float(value)
    return as_text if kind == TEXT else _time if kind == TIME else lambda value: value


def as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()


def _time(value: Any) -> datetime | None:
    """One date that cannot be read must not hold up the archive."""
    try:
        return None if value is None else instant(value, "")
    except Refused:
        return None

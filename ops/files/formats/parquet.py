"""Parquet: a file, or the folder of parts that Spark and Hive write."""

import base64
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import orjson
import pyarrow
import pyarrow.parquet
from pyarrow import types

from ops.files.fields.rows import RowMaker
from ops.files.formats.opening import parts_of
from ops.files.formats.tables import Entry
from topics.errors import MolvaError

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\udc80-\udcff]")


def parquet_entries(file: IO[bytes], maker: RowMaker) -> Iterator[Entry]:
    """Rows are numbered from 1, in place of lines."""
    return ((number, *row) for number, row in enumerate(_rows(file, {}, maker), 1))


def folder_entries(folder: Path, maker: RowMaker) -> Iterator[Entry]:
    """The rows of all parts, numbered through. A subfolder such as `city=Kazan` adds that column."""

    def rows() -> Iterator[tuple[tuple[str, ...], tuple[Any, ...]]]:
        for part in parts:
            named = (name.partition("=") for name in part.relative_to(folder).parts[:-1] if "=" in name)
            partition = {unquote(key): None if value == _NULL_PARTITION else unquote(value) for key, _, value in named}
            with part.open("rb") as file:
                try:
                    yield from _rows(file, partition, maker)
                except MolvaError as error:
                    raise MolvaError(f"{part.relative_to(folder)}: {error}") from None

    if (folder / "_delta_log").exists():
        raise MolvaError("it is a Delta table, whose files also hold replaced rows; export it as plain Parquet")
    if not (parts := parts_of(folder)):
        raise MolvaError("it is a folder with no Parquet files")
    return ((number, *row) for number, row in enumerate(rows(), 1))


def _rows(
    file: IO[bytes], partition: dict[str, str | None], maker: RowMaker
) -> Iterator[tuple[tuple[str, ...], tuple[Any, ...]]]:
    try:
        # Spark's timestamps would be read as nanoseconds, which reach only from 1677 to 2262.
        parquet = pyarrow.parquet.ParquetFile(file, coerce_int96_timestamp_unit="us")
        names = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
        geometry = orjson.loads((parquet.metadata.metadata or {}).get(b"geo", b"{}")).get("primary_column")
        added = {name: value for name, value in partition.items() if name not in names}
        header = (*("geometry" if name == geometry else name for name in names), *added)
        maker.check_header(header)
        for batch in parquet.iter_batches(2048, columns=names):
            for cells in zip(*(_column(batch[name], name) for name in names), strict=True):
                yield header, (*cells, *added.values())
    except (pyarrow.ArrowException, OSError, orjson.JSONDecodeError) as error:
        raise MolvaError(f"it is not a whole Parquet file ({error})") from None


def _column(array: pyarrow.Array, name: str) -> list[object]:
    """Values as JSON has them: a time is text, and NaN is null."""

    def plain(value: object) -> object:
        if isinstance(value, bytes):
            return base64.b64encode(value).decode() if name == "body_base64" else _text_or_hex(value)
        if isinstance(value, Decimal) and abs(value) < 2**63:
            return int(value) if value == int(value) else float(value)
        return format(value, "f") if isinstance(value, Decimal) else str(value)

    cells: list[object] = _python_values(array)
    if not types.is_string(array.type):
        cells = orjson.loads(orjson.dumps(cells, default=plain, option=orjson.OPT_NON_STR_KEYS))
    return cells


def _python_values(array: pyarrow.Array) -> list[Any]:
    """Python has no nanoseconds, and no years beyond 9999. A cell with such a year gets its times as text."""
    try:
        found: list[Any] = _with_times(array, _microseconds).to_pylist(maps_as_pydicts="lossy")
    except (OverflowError, ValueError):
        if (half := len(array) // 2) > 0:
            return _python_values(array[:half]) + _python_values(array[half:])
        found = _with_times(array, lambda kind: pyarrow.string()).to_pylist(maps_as_pydicts="lossy")
    return found


def _microseconds(kind: pyarrow.DataType) -> pyarrow.DataType:
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us")
    return (
        pyarrow.time64("us") if types.is_time64(kind) else pyarrow.duration("us") if types.is_duration(kind) else kind
    )


def _with_times(array: pyarrow.Array, change: Callable[[pyarrow.DataType], pyarrow.DataType]) -> pyarrow.Array:
    """An array in which times have another type, however deep they lie."""

    def retyped(kind: pyarrow.DataType) -> pyarrow.DataType:
        if types.is_struct(kind):
            return pyarrow.struct([field.with_type(retyped(field.type)) for field in kind])
        if types.is_map(kind):
            return pyarrow.map_(kind.key_type, retyped(kind.item_type))
        if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
            return pyarrow.large_list(retyped(kind.value_type))
        return change(kind) if types.is_temporal(kind) else kind

    return array.cast(retyped(array.type), safe=False)


def _text_or_hex(value: bytes) -> str:
    """Some writers store text as bytes. Other bytes, such as binary ids, stay distinct as hexadecimal."""
    text = value.decode(errors="surrogateescape")
    return value.hex() if _NOT_TEXT.search(text) else text

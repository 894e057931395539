"""The one writer of results."""

import csv
import io
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import orjson

from ops.files.formulas import defuse
from ops.files.progress import activity
from topics.errors import MolvaError

Row = dict[str, Any]

_ROW_GROUP = 20_000


def chosen_format(form: str | None) -> str:
    return form or ("table" if sys.stdout.isatty() else "ndjson")


def write_rows(rows: Iterable[Row], form: str | None = None) -> None:
    """Print rows on standard output: by default as a table on a terminal, and as NDJSON elsewhere."""
    form, count = chosen_format(form), 0
    if form == "parquet" and sys.stdout.isatty():
        raise MolvaError("Parquet is not text; send it to a file, as in `> out.parquet`.")

    def counted() -> Iterator[Row]:
        nonlocal count
        for row in rows:
            count += 1
            yield row

    writers = {"table": _table, "ndjson": _ndjson, "csv": _csv, "parquet": _parquet}
    with activity(lambda: f"{count:,} rows out"):
        writers[form](counted())


def _put(data: bytes) -> None:
    """Write to standard output. Files get UTF-8 whatever the locale."""
    if sys.stdout.isatty():
        sys.stdout.write(data.decode().replace("\r\n", "\n"))  # under the progress line, \r would erase its row
    else:
        sys.stdout.buffer.write(data)


def _table(rows: Iterator[Row]) -> None:
    from ops.files.terminal import table_lines

    for line in table_lines(rows):
        _put(f"{line}\n".encode())


def _ndjson(rows: Iterator[Row]) -> None:
    put = _put if sys.stdout.isatty() else sys.stdout.buffer.write
    for row in rows:
        put(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def _csv(rows: Iterator[Row]) -> None:
    def put(lines: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows([_cell(value) for value in line] for line in lines)
        _put(text.getvalue().encode())

    with _surveyed(rows) as (types, kept):
        put([types] if types else [])
        while batch := list(islice(kept, 1000)):
            put(map(row.get, types) for row in batch)


def _parquet(rows: Iterator[Row]) -> None:
    import pyarrow
    import pyarrow.parquet

    def arrow_type(seen: set[type]) -> Any:
        if seen == {bool}:
            return pyarrow.bool_()
        if seen and seen <= {int, float}:
            return pyarrow.float64() if float in seen else pyarrow.int64()
        return pyarrow.string()

    with _surveyed(rows) as (types, kept):
        schema = pyarrow.schema([(name, arrow_type(seen)) for name, seen in types.items()])
        texts = [field.name for field in schema if field.type == pyarrow.string()]
        with pyarrow.parquet.ParquetWriter(sys.stdout.buffer, schema, compression="zstd") as writer:
            while batch := list(islice(kept, _ROW_GROUP)):
                batch = [row | {name: _text(row.get(name)) for name in texts} for row in batch]
                writer.write_table(pyarrow.Table.from_pylist(batch, schema))


@contextmanager
def _surveyed(rows: Iterator[Row]) -> Iterator[tuple[dict[str, set[type]], Iterator[Row]]]:
    """Spool the rows to disk to learn all columns and their types, since the last row may add a column."""
    types: dict[str, set[type]] = {}
    with tempfile.TemporaryFile() as spool:
        for row in rows:
            for name, value in row.items():
                types.setdefault(name, set()).add(type(value))
            spool.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        yield {name: seen - {type(None)} for name, seen in types.items()}, map(orjson.loads, spool)


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()


def _cell(value: object) -> object:
    return value if value is None or type(value) in (int, float) else defuse(_text(value) or "")

"""The one writer of results."""

import csv
import io
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import msgspec
import orjson

from ops.files.formulas import defuse
from ops.files.progress import activity
from ops.printing import print_rows
from topics.errors import MolvaError

Row = dict[str, Any]


def chosen_format(form: str | None) -> str:
    return form or ("table" if sys.stdout.isatty() else "ndjson")


def write_rows(rows: Iterable[Row], form: str | None = None, model: type[msgspec.Struct] | None = None) -> None:
    """Print rows: by default as a table on a terminal, and as NDJSON elsewhere. `model` gives Parquet its types."""
    form, count = chosen_format(form), 0
    if form == "parquet" and sys.stdout.isatty():
        raise MolvaError("Parquet is not text; send it to a file, as in `> out.parquet`.")

    def counted() -> Iterator[Row]:
        nonlocal count
        for row in rows:
            count += 1
            yield row

    writers: dict[str, Callable[[Iterator[Row]], None]]
    writers = {"table": print_rows, "ndjson": _ndjson, "csv": _csv, "parquet": partial(_parquet, model=model)}
    with activity(lambda: f"{count:,} rows out"):
        writers[form](counted())


def _put(data: bytes) -> None:
    """Write to standard output. Files get UTF-8 whatever the locale."""
    if sys.stdout.isatty():
        sys.stdout.write(data.decode().replace("\r\n", "\n"))  # under the progress line, \r would erase its row
    else:
        sys.stdout.buffer.write(data)


def _ndjson(rows: Iterator[Row]) -> None:
    put = _put if sys.stdout.isatty() else sys.stdout.buffer.write
    for row in rows:
        put(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def _csv(rows: Iterator[Row]) -> None:
    def put(lines: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows([_cell(value) for value in line] for line in lines)
        _put(text.getvalue().encode())

    names: Row = {}
    with _spooled(rows, lambda row: names.update(dict.fromkeys(row))) as kept:
        put([names] if names else [])
        while batch := list(islice(kept, 1000)):
            put(map(row.get, names) for row in batch)


def _parquet(rows: Iterator[Row], model: type[msgspec.Struct] | None) -> None:
    from ops.files.parquet_out import Shape, write_parquet

    shape = Shape()
    with _spooled(rows, shape.add) as kept:
        write_parquet(kept, shape, model, sys.stdout.buffer)


@contextmanager
def _spooled(rows: Iterator[Row], survey: Callable[[Row], None]) -> Iterator[Iterator[Row]]:
    """The rows, once `survey` has seen them all, since the last row may add a column. They wait on disk."""
    with tempfile.TemporaryFile() as spool:
        for row in rows:
            survey(row)
            spool.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        yield map(orjson.loads, spool)


def _cell(value: object) -> object:
    if value is None or type(value) in (int, float):
        return value
    return defuse(value if isinstance(value, str) else orjson.dumps(value).decode())

"""The one writer of results."""

import csv
import sys
from collections.abc import Iterable
from typing import Any

import orjson


def write_rows(rows: Iterable[dict[str, Any]], form: str | None = None) -> None:
    """Print rows on standard output."""
    if form in (None, "ndjson"):
        sys.stdout.buffer.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    elif form == "csv":
        writer = None
        for row in rows:
            if writer is None:
                writer = csv.DictWriter(sys.stdout, list(row))
                writer.writeheader()
            writer.writerow({name: _cell(_flat(value)) for name, value in row.items()})
    else:
        import pyarrow
        import pyarrow.parquet

        table = pyarrow.Table.from_pylist([{name: _flat(value) for name, value in row.items()} for row in rows])
        pyarrow.parquet.write_table(table, sys.stdout.buffer)


def _flat(value: object) -> object:
    return orjson.dumps(value).decode() if isinstance(value, dict | list) else value


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a user's text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

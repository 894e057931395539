"""Tables for a terminal."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

_NARROWEST, _PAGE_ROWS, _UNLIMITED = 16, 200, 100_000


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, fit: bool = False) -> None:
    """A row takes one line. With `fit`, long cells are cut to the terminal's width."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=SIMPLE_HEAD if fit else None, show_edge=False, pad_edge=False, collapse_padding=fit)
    for n, name in enumerate(header):
        numbers = any(type(row[n]) in (int, float) for row in rows)
        table.add_column(Text(printable(name)), justify="right" if numbers and fit else "left")
    for row in rows:
        table.add_row(
            *(Text(_shown(cell) if fit else printable(str(cell)), no_wrap=True, overflow="ellipsis") for cell in row)
        )
    console = Console(width=shutil.get_terminal_size((120, 24)).columns if fit else _UNLIMITED, color_system=None)
    with console.capture() as drawn:
        console.print(table)
    sys.stdout.writelines(f"{line.rstrip()}\n" for line in drawn.get().splitlines())


def print_rows(rows: Iterator[dict[str, Any]]) -> None:
    """A table for every few rows, so that a long listing starts at once. Empty columns are left out."""
    room, hidden, pages = max(1, shutil.get_terminal_size((120, 24)).columns // _NARROWEST), dict[str, None](), 0
    while page := list(islice(rows, _PAGE_ROWS)):
        every = dict.fromkeys(name for row in page for name in row)
        names = [name for name in every if any(_shown(row.get(name)) for row in page)]
        print_table(names[:room], ([row.get(name) for name in names[:room]] for row in page), fit=True)
        hidden, pages = hidden | dict.fromkeys(names[room:]), pages + 1
    if hidden or not pages:
        print(f"Not shown: {printable(', '.join(hidden))}. --format ndjson gives everything." if pages else "(no rows)")


def printable(text: str) -> str:
    """A user's text, with nothing left in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = ", ".join(f"{name}: {shown}" for name, inner in value.items() if (shown := _shown(inner)))
    elif isinstance(value, list):
        value = ", ".join(map(_shown, value[:50]))
    elif isinstance(value, float):
        value = f"{value:.6g}"
    elif isinstance(value, bool):
        value = "yes" if value else "no"
    return "" if value is None else printable(" ".join(str(value)[:400].split()))

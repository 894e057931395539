"""Rows as a table that fits the terminal."""

import re
import shutil
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from rich.cells import cell_len, set_cell_size

_GAP, _NARROWEST, _MEASURED_ROWS = "  ", 14, 200
# Escape sequences and direction marks in a user's text would be obeyed by the terminal.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def table_lines(rows: Iterator[dict[str, Any]]) -> Iterator[str]:
    """The first rows set the widths, so that a long listing starts at once. Columns empty in those are left out."""
    first = list(islice(rows, _MEASURED_ROWS))
    if not first:
        yield "(no rows)"
        return
    every = list(dict.fromkeys(name for row in first for name in row))
    names = [name for name in every if len(first) == _MEASURED_ROWS or any(_show(row.get(name)) for row in first)]
    wanted = {name: max(cell_len(_show(cell)) for cell in [name, *(row.get(name) for row in first)]) for name in names}
    widths = _fit(wanted, shutil.get_terminal_size((120, 24)).columns)
    rule = {name: "─" * width for name, width in widths.items()}
    for row in chain([{name: name for name in names}, rule], first, rows):
        yield _GAP.join(_pad(row.get(name), width) for name, width in widths.items()).rstrip()
    if hidden := [_show(name) for name in names if name not in widths]:
        yield f"Not shown: {', '.join(hidden)}. --format ndjson gives everything."


def _fit(wanted: dict[str, int], room: int) -> dict[str, int]:
    """Drop columns from the right until the rest can be read, then trim the widest."""
    widths = dict(wanted)
    while len(widths) > 1 and sum(min(w, _NARROWEST) + len(_GAP) for w in widths.values()) > room - _NARROWEST:
        widths.popitem()
    while sum(widths.values()) + len(_GAP) * (len(widths) - 1) > max(room, _NARROWEST):
        widths[max(widths, key=widths.__getitem__)] -= 1
    return widths


def _show(value: object) -> str:
    if isinstance(value, dict):
        value = ", ".join(f"{name}: {shown}" for name, inner in value.items() if (shown := _show(inner)))
    elif isinstance(value, list):
        value = ", ".join(map(_show, value[:50]))
    elif isinstance(value, float):
        value = f"{value:.6g}"
    elif isinstance(value, bool):
        value = "yes" if value else "no"
    return "" if value is None else _UNPRINTABLE.sub(" ", str(value)[:400]).strip()


def _pad(value: object, width: int) -> str:
    text = _show(value)
    if cell_len(text) > width:
        text = set_cell_size(text, width - 1).rstrip() + "…"
    room = " " * (width - cell_len(text))
    return room + text if type(value) in (int, float) else text + room

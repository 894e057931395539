"""Finding the header and the records among the rows of a CSV file or a sheet."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ops.files.fields.columns import Columns
from ops.files.fields.rows import RowMaker
from ops.files.fields.vocabulary import fold, words

Cells = tuple[int, list[str]]
"""A row of a table, with the line on which it starts."""
Entry = tuple[int, tuple[str, ...], Sequence[Any]]
"""A record of any file: its line, its names and its values."""
Reject = Callable[[int, str], None]

HEADER_WITHIN = 50

_NULLS = frozenset({"NULL", "\\N", "#N/A"})
_TOTALS = words("total")
_RULE = re.compile(r"[-=_*:`\s]*")
_FIGURES = re.compile(r"[-\d.,\s]*")
_ADDRESS = re.compile(r"\S+\.\S+")


def fit(top: Sequence[Cells], columns: Columns) -> int:
    """How many fields the best header among these rows names."""
    return max((columns.recognised(cells) for _, cells in top), default=0)


def table_entries(rows: Iterator[Cells], maker: RowMaker, reject: Reject) -> Iterator[Entry]:
    top = list(islice((row for row in rows if any(row[1])), HEADER_WITHIN))
    if not top:
        return
    header, start = _header(top, maker.columns)
    maker.check_header(header)
    titles, width = top[start - 1][1] if start else None, len(header)
    totals = () if maker.columns.assign(header)[0] in ("name", "site", "source") else _TOTALS  # a firm may be "Total"
    for line, cells in chain(top[start:], rows):
        first = cells[0] if cells else ""
        if (not first[:1].isalnum() and _RULE.fullmatch("".join(cells))) or cells == titles:
            continue
        if totals and not first[-1:].isdigit() and fold(first) in totals and _FIGURES.fullmatch("".join(cells[1:])):
            continue
        if len(cells) > width and any(cells[width:]):
            reject(line, f"has {len(cells)} cells under {width} columns; is a separator in a text left unquoted?")
        elif _NULLS.isdisjoint(cells):
            yield line, header, cells
        else:
            yield line, header, ["" if cell in _NULLS else cell for cell in cells]


def _header(top: list[Cells], columns: Columns) -> tuple[tuple[str, ...], int]:
    """The columns' names, and the index of the first row under them."""
    first = top[0][1]
    if not fit(top[:1], columns) and not columns.holds_events and _ADDRESS.fullmatch(first[0]):
        return tuple(columns.fields), 0  # a bare list of sites or links
    at = max(range(len(top)), key=lambda n: (columns.recognised(top[n][1]), sum(map(bool, top[n][1]))))
    if not columns.recognised(top[at][1]):
        at = max(range(len(top)), key=lambda n: sum(map(bool, top[n][1])))
    names = top[at][1]
    # Where a header has two rows, a cell merged over both has its name in the upper one.
    above = top[at - 1][1] if at and len(top[at - 1][1]) == len(names) else [""] * len(names)
    names = [name or (upper if columns.recognised([upper]) else "") for name, upper in zip(names, above, strict=True)]
    while names and not names[-1]:
        names.pop()
    return tuple(name or f"column_{n}" for n, name in enumerate(names, 1)), at + 1

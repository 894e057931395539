"""CSV and TSV, with whichever separator."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ops.files.fields.columns import Columns
from ops.files.formats.decoding import UNDECODED
from ops.files.formats.tables import HEADER_WITHIN, Cells, Reject, fit
from ops.files.formulas import restore

_CELL_CHARACTERS = 32 * 2**20
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def delimited_rows(lines: Iterator[str], columns: Columns, reject: Reject) -> Iterator[Cells]:
    csv.field_size_limit(_CELL_CHARACTERS)
    top = list(islice(lines, HEADER_WITHIN))
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', top[0] if top else "", re.IGNORECASE):
        separator, top[0] = declared[1], "\n"
    else:
        separator = max(",;\t|", key=lambda candidate: _merit(top, candidate, columns))
    for line, cells in _split(chain(top, lines), separator, reject):
        text = "".join(cells)
        if not text.isascii() and UNDECODED.search(text):
            reject(line, "has bytes that mean nothing in the file's encoding; is --encoding needed?")
            continue
        if not unicodedata.is_normalized("NFC", text):  # macOS can save й as two characters
            cells = [unicodedata.normalize("NFC", cell) for cell in cells]
        if "'" in text or '="' in text:
            cells = [restore(cell) for cell in cells]
        if separator == ";" and "," in text:  # semicolons are used where the comma is the decimal mark
            cells = [cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells]
        yield line, cells


def _merit(top: list[str], separator: str, columns: Columns) -> tuple[int, int]:
    """Rank a separator: by the known column names that it reveals, and then by the lines that contain it."""
    rows = list(_split(top, separator, lambda line, reason: None))
    known = fit(rows, columns)
    return known, 0 if known and columns.shape == "sites" else sum(len(cells) > 1 for _, cells in rows)


def _split(lines: Iterable[str], separator: str, reject: Reject) -> Iterator[Cells]:
    """Rows of stripped cells. A stray quote rejects only its own line, and does not swallow those after it."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield number, list(map(str.strip, cells))
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            if (mended := _mend(taken, separator)) is None:
                again.extendleft(reversed(taken[1:]))
                del taken[1:]
                mended = taken[0].split("\t") if separator == "\t" else None  # TSV often has no quoting at all
            if mended is None:
                reject(number, "has a quote that is not closed")
            else:
                yield number, list(map(str.strip, mended))
            number += len(taken)
            taken.clear()


def _mend(lines: list[str], separator: str) -> list[str] | None:
    """The cells of a row that has spaces after a closing quote, or a cell such as `"Lantern" Bakery`."""
    mark = re.escape(separator)
    cell = re.compile(
        rf' *"((?:[^"]|"")*+)" *(?:{mark}|\Z)|((?! *")[^{mark}\n]*+| *"[^"\n]*+"[^{mark}\n]*+)(?:{mark}|\Z)'
    )
    text, cells, position = "".join(lines).rstrip("\r\n"), [], 0
    while position < len(text):
        if not (found := cell.match(text, position)):
            return None
        cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
        position = found.end()
    return cells

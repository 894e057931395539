"""Excel workbooks."""

import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import IO, Any

import openpyxl

from ops.files.fields.columns import Columns
from ops.files.formats.tables import HEADER_WITHIN, Cells, fit
from topics.errors import MolvaError


def sheet_rows(file: IO[bytes], name: str | None, columns: Columns) -> Iterator[Cells]:
    """The cells of one sheet as text, as a CSV file would hold them."""
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which are not read
    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield from _rows(_choose(book.worksheets, name, columns))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError):
        raise MolvaError("it is a ZIP archive, but not a whole xlsx workbook; unpack it or save it again") from None


def _choose(sheets: list[Any], name: str | None, columns: Columns) -> Any:
    if name:
        best = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    else:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        tops = [(sheet, list(islice(_rows(sheet), HEADER_WITHIN))) for sheet in shown]
        fits = [(sheet, (fit(top, columns), sum(any(cells) for _, cells in top) > 1)) for sheet, top in tops]
        best = [sheet for sheet, merit in fits if merit == max(merit for _, merit in fits)]
    if len(best) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in best or sheets)
        raise MolvaError(f"choose one of its sheets ({titles}) with --sheet")
    return best[0]


def _rows(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some programs state a wrong size
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")  # the format 00000 shows 42 as 00042
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else unicodedata.normalize("NFC", str(value)).replace("_x000D_", "\r").strip()

"""Excel workbooks: xlsx, strict xlsx and xls."""

import io
import re
import struct
import tempfile
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple

import openpyxl
import xlrd

from ops.files.fields.columns import Columns
from ops.files.formats.tables import HEADER_WITHIN, Cells, fit
from topics.errors import MolvaError

MAX_ROWS = 2**20  # Excel's own limit
MAX_PACKING = 100  # times its packed size, for a part of over 10 MB. Real sheets unpack to about ten times
MAX_SHEET_BYTES, MAX_PART_BYTES = 4 * 2**30, 2**29  # sheets are streamed, and the other parts held in memory

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAME = re.compile(rb'(?<==")' + re.escape(_STRICT) + rb"(\w+)/")
_QUOTED = re.compile(r'"[^"]*"|\\.')
_DAMAGE = (LookupError, ValueError, SyntaxError, OSError, AssertionError)


class _Sheet(NamedTuple):
    title: str
    visible: bool
    rows: Callable[[], Iterable[Iterable[tuple[Any, str]]]]  # each cell's value and number format


def sheet_rows(file: IO[bytes], name: str | None, columns: Columns) -> Iterator[Cells]:
    """The cells of one sheet as text, as a CSV file would hold them."""
    zipped = file.read(2) == b"PK"
    file.seek(0)
    try:
        with tempfile.TemporaryFile() as scratch:
            yield from _rows(_choose(_xlsx_sheets(file, scratch) if zipped else _xls_sheets(file), name, columns))
    except (zipfile.BadZipFile, xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, *_DAMAGE):
        if zipped:
            raise MolvaError("it is a ZIP archive, but not a whole xlsx workbook; unpack it or save it again") from None
        raise MolvaError("it is encrypted, or not a whole Excel workbook; save it as xlsx with no password") from None


def _xlsx_sheets(file: IO[bytes], scratch: IO[bytes]) -> list[_Sheet]:
    def rows(sheet: Any) -> Iterator[Iterator[tuple[Any, str]]]:
        sheet.reset_dimensions()  # some programs state a wrong size
        for cells in sheet.iter_rows():
            yield ((cell.value, cell.number_format if type(cell.value) in (int, float) else "") for cell in cells)

    archive = zipfile.ZipFile(file)
    _check_parts(archive)
    if _STRICT in archive.read("_rels/.rels"):
        file = _transitional(archive, scratch)
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which are not read
    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    return [_Sheet(sheet.title, sheet.sheet_state == "visible", partial(rows, sheet)) for sheet in book.worksheets]


def _check_parts(archive: zipfile.ZipFile) -> None:
    """zipfile reads no more of a part than its stated size, so those sizes can be trusted."""
    for part in archive.infolist():
        limit = MAX_SHEET_BYTES if "worksheets/" in part.filename else MAX_PART_BYTES
        if part.file_size > min(limit, max(10**7, MAX_PACKING * part.compress_size)):
            raise MolvaError(f"its part {part.filename[:60]!r} unpacks to {part.file_size:,} bytes, which is too much")
        if part.filename.endswith((".xml", ".rels")):
            with archive.open(part) as content:
                if b"<!DOCTYPE" in content.read(2**16).replace(b"\0", b""):
                    raise MolvaError(f"its part {part.filename[:60]!r} has a DTD, which no spreadsheet writes")


def _transitional(archive: zipfile.ZipFile, copy: IO[bytes]) -> IO[bytes]:
    """A strict workbook under the usual namespaces, which are the only ones that openpyxl knows."""
    with zipfile.ZipFile(copy, "w") as renamed:
        for name in archive.namelist():
            with archive.open(name) as part, renamed.open(name, "w", force_zip64=True) as out:
                # A sheet declares its namespaces at its start.
                head = part.read(2**20 if "worksheets/sheet" in name else -1)
                out.write(_STRICT_NAME.sub(rb"http://schemas.openxmlformats.org/\1/2006/", head))
                out.writelines(iter(partial(part.read, 2**20), b""))
    return copy


def _xls_sheets(file: IO[bytes]) -> list[_Sheet]:
    def shown(cell: Any) -> tuple[Any, str]:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode), ""
        if cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else None, ""
        style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return cell.value, style.format_str if style else ""

    def rows(sheet: Any) -> Iterator[Iterator[tuple[Any, str]]]:
        return (map(shown, cells) for cells in sheet.get_rows())

    book = xlrd.open_workbook(file_contents=file.read(), formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    return [_Sheet(sheet.name, not sheet.visibility, partial(rows, sheet)) for sheet in book.sheets()]


def _choose(sheets: list[_Sheet], name: str | None, columns: Columns) -> _Sheet:
    if name:
        best = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    else:
        tops = [(sheet, list(islice(_rows(sheet), HEADER_WITHIN))) for sheet in sheets if sheet.visible]
        fits = [(sheet, (fit(top, columns), sum(any(cells) for _, cells in top) > 1)) for sheet, top in tops]
        best = [sheet for sheet, merit in fits if merit == max(merit for _, merit in fits)]
    if len(best) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in best or sheets)
        raise MolvaError(f"choose one of its sheets ({titles}) with --sheet")
    return best[0]


def _rows(sheet: _Sheet) -> Iterator[Cells]:
    for number, cells in enumerate(sheet.rows(), 1):
        if number > MAX_ROWS:
            raise MolvaError(f"its sheet {sheet.title!r} has more than {MAX_ROWS:,} rows")
        yield number, [_text(*cell) for cell in cells]


def _text(value: Any, number_format: str | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and number_format:
        if "%" in _QUOTED.sub("", number_format):
            return f"{value * 100:.12g}%"
        if value == int(value):
            padded = re.fullmatch("0+", number_format)  # the format 00000 shows 42 as 00042
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else unicodedata.normalize("NFC", str(value)).replace("_x000D_", "\r").strip()

"""The one reader of record files."""

import gzip
import re
import sys
import zlib
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from ops.files.fields.columns import Columns
from ops.files.fields.dates import AmbiguousDate, Dates
from ops.files.fields.rows import Row, RowMaker
from ops.files.formats.decoding import read_text, split_lines
from ops.files.formats.delimited import delimited_rows
from ops.files.formats.json_text import is_json, json_entries
from ops.files.formats.opening import Input, open_input
from ops.files.formats.pages import is_page_source, read_pages
from ops.files.formats.tables import Entry, Reject, table_entries
from ops.files.progress import activity
from topics.errors import MolvaError, Refused

T = TypeVar("T")

DATE_LOOKAHEAD = 20_000

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "it is an old or encrypted Excel workbook; save it as xlsx or CSV",
    rb"%PDF": "it is a PDF document, not a table",
    rb"\x28\xb5\x2f\xfd|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a": "only gzip is unpacked; unpack it first",
    rb"(?i)\s*<(\?xml|!doctype|html)": "it is HTML or XML, not a table",
}


class Rejections:
    """Lists the rows that could not be used on standard error, and gives the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, path: str, line: int | str, reason: str) -> None:
        """A record whose line is no longer known is named by its id."""
        self.count += 1
        print(f"{path}:{line}: {reason}", file=sys.stderr)

    @property
    def status(self) -> int:
        return 1 if self.count else 0


def read_rows(
    path: str, shape: str, rejections: Rejections, args: Namespace | None = None
) -> Iterator[tuple[int, Row]]:
    """The rows of a file in any format, as JSON values with their line numbers. The path `-` is standard input.

    `shape` says what a row is: pages, reviews, objects, mentions, pairs, edges, topics or sites. `args` carries the
    flags of `add_reading`.
    """
    flags = vars(args) if args else {}
    if shape != "pages" or not is_page_source(path):
        return _read_records(path, shape, rejections, flags)
    source = {"source": flags["source"]} if flags.get("source") else {}
    return ((number, source | page) for number, page in read_pages(path, rejections))


def read_valid(
    path: str, shape: str, rejections: Rejections, read: Callable[[int, Row], T], args: Namespace | None = None
) -> Iterator[T]:
    """What `read` makes of each row and its line number. The rows that it refuses are rejected."""
    for line, row in read_rows(path, shape, rejections, args):
        try:
            yield read(line, row)
        except Refused as refusal:
            rejections.add(path, line, refusal.detail)


def parse_file(path: str, parse: Callable[[bytes], T]) -> T:
    """Parse a whole file, such as a rule set or a wrapper. A refusal names the file."""
    try:
        return parse(Path(path).read_bytes())
    except Refused as refusal:
        raise MolvaError(f"{path}: {refusal.detail}") from None


def _read_records(path: str, shape: str, rejections: Rejections, flags: dict[str, Any]) -> Iterator[tuple[int, Row]]:
    line = 0

    def note(text: str) -> None:
        print(f"{path}: {text}", file=sys.stderr)

    def reject(line: int, reason: str) -> None:
        rejections.add(path, line, reason)

    def describe() -> str:
        share = source.share_read
        return f"{Path(path).name}, line {line:,}" + (f", {share:.0%}" if share else "")

    try:
        columns, dates = Columns(shape, flags.get("map") or ()), Dates(flags.get("dates"))
        maker = RowMaker(columns, dates, note, flags.get("source"), flags.get("make_ids", False))
        with open_input(path) as source, activity(describe):
            entries = _entries(source, path, maker, reject, flags.get("encoding"), flags.get("sheet"))
            for line, row in _rows(entries, maker, reject):
                yield line, row
        if not line:
            note("holds no records" if not rejections.count else "holds no usable record")
    except MolvaError as error:
        raise MolvaError(f"{path}: {error}.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        raise MolvaError(f"{path} is damaged or cut short: {error}.") from None


def _entries(
    source: Input, path: str, maker: RowMaker, reject: Reject, encoding: str | None, sheet: str | None
) -> Iterator[Entry]:
    """Detect the format from the content, since a file's name may be wrong and standard input has none."""
    if source.head.startswith(b"PAR1"):
        from ops.files.formats.parquet import parquet_entries

        with source.seekable_copy() as file:
            yield from parquet_entries(file, maker)
    elif source.head.startswith(b"PK\x03\x04"):
        from ops.files.formats.workbooks import sheet_rows

        with source.seekable_copy() as file:
            yield from table_entries(sheet_rows(file, sheet, maker.columns), maker, reject)
    elif advice := next((text for magic, text in _OTHER_FORMATS.items() if re.match(magic, source.head)), None):
        raise MolvaError(advice)
    else:
        blocks = read_text(source, encoding)
        start = next(blocks, "")
        if is_json(start, path):
            yield from json_entries(start, blocks, maker.columns, reject)
        else:
            rows = delimited_rows(split_lines(chain([start], blocks)), maker.columns, reject)
            yield from table_entries(rows, maker, reject)


def _rows(entries: Iterator[Entry], maker: RowMaker, reject: Reject) -> Iterator[tuple[int, Row]]:
    for line, header, cells in entries:
        try:
            yield line, maker.make(header, cells)
        except Refused as refusal:
            reject(line, refusal.detail)
        except AmbiguousDate as date:
            held = _read_until_dates_are_clear(chain([(line, header, cells)], entries), maker)
            if not maker.dates.order:
                raise MolvaError(
                    f"{date} on line {line} could have the day or the month first; add --dates dmy or --dates mdy"
                ) from None
            yield from _rows(iter(held), maker, reject)


def _read_until_dates_are_clear(entries: Iterator[Entry], maker: RowMaker) -> list[Entry]:
    held = []
    for entry in islice(entries, DATE_LOOKAHEAD):
        held.append(entry)
        with suppress(Refused, AmbiguousDate):
            maker.make(*entry[1:])
        if maker.dates.order:
            break
    return held

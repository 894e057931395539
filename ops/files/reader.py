"""The one reader of record files."""

import gzip
import marshal
import re
import sys
import tempfile
import zlib
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from ops.files.fields.dates import AmbiguousDate
from ops.files.fields.rows import Row, RowMaker, UnknownScale
from ops.files.formats.decoding import read_text, split_lines
from ops.files.formats.delimited import delimited_rows
from ops.files.formats.json_text import is_json, json_entries
from ops.files.formats.opening import Input, open_input
from ops.files.formats.pages import is_page_source, read_pages
from ops.files.formats.tables import Entry, Reject, table_entries
from ops.files.options import ReadOptions
from ops.files.progress import activity
from topics.errors import MolvaError, Refused

T = TypeVar("T")

DATE_LOOKAHEAD = 20_000
_SPOOL_ROWS = 200

_OTHER_FORMATS = {
    rb"%PDF": "it is a PDF document, not a table",
    rb"\x28\xb5\x2f\xfd|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a": "only gzip is unpacked; unpack it first",
    rb"(?i)\s*<(!doctype\s+html|html)": "it is HTML, not a table",
}
_XML = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s]*<(?:[?!]|[\w:.-]+(?:\s+[\w:.-]+=|\s*>\s*<))")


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
    if shape != "pages" or not is_page_source(path):
        return _read_records(path, shape, rejections, args)
    source = {"source": name} if (name := ReadOptions.of(args).source) else {}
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


def _read_records(path: str, shape: str, rejections: Rejections, args: Namespace | None) -> Iterator[tuple[int, Row]]:
    line, options = 0, ReadOptions.of(args)

    def note(text: str) -> None:
        print(f"{path}: {text}", file=sys.stderr)

    def reject(line: int, reason: str) -> None:
        rejections.add(path, line, reason)

    def read(maker: RowMaker) -> Iterator[tuple[int, Row]]:
        nonlocal line
        with ExitStack() as stack:
            source = None if path != "-" and Path(path).is_dir() else stack.enter_context(open_input(path))
            stack.enter_context(activity(lambda: _progress(path, line, source)))
            for line, row in _rows(_entries(source, path, maker, options, reject, note), maker, reject):
                yield line, row
        maker.survey.check()
        if args is not None:  # a command without the flags reads files in Molva's own form
            maker.survey.report(note)
        if not line:
            note("holds no records" if not rejections.count else "holds no usable record")

    try:
        maker = RowMaker(shape, options)
        yield from _held_back(read(maker), maker)
    except MolvaError as error:
        raise MolvaError(f"{path}: {error}.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        raise MolvaError(f"{path} is damaged or cut short: {error}.") from None


def _progress(path: str, line: int, source: Input | None) -> str:
    share = source and source.share_read
    return f"{Path(path).name}, line {line:,}" + (f", {share:.0%}" if share else "")


def _held_back(rows: Iterator[tuple[int, Row]], maker: RowMaker) -> Iterator[tuple[int, Row]]:
    """Keep rows on disk for as long as a later one may show that they were misread, so that none is published."""
    with tempfile.TemporaryFile() as spool:
        batches, batch = 0, list(islice(rows, 1))
        while batch and maker.in_doubt:
            marshal.dump(marshal.dumps(batch), spool)  # loading from bytes is several times faster than from a file
            batches, batch = batches + 1, list(islice(rows, 1 if maker.columns.shape == "pages" else _SPOOL_ROWS))
        spool.seek(0)
        for _ in range(batches):
            yield from marshal.loads(marshal.load(spool))
    yield from batch
    yield from rows


def _entries(
    source: Input | None, path: str, maker: RowMaker, options: ReadOptions, reject: Reject, note: Callable[[str], None]
) -> Iterator[Entry]:
    """Detect the format from the content, since a file's name may be wrong and standard input has none."""
    if source is None:
        from ops.files.formats.parquet import folder_entries

        yield from folder_entries(Path(path), maker)
    elif source.head.startswith(b"PAR1"):
        from ops.files.formats.parquet import parquet_entries

        with source.seekable_copy() as file:
            yield from parquet_entries(file, maker)
    elif source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from ops.files.formats.workbooks import sheet_rows

        with source.seekable_copy() as file:
            yield from table_entries(sheet_rows(file, options.sheet, maker.columns), maker, reject)
    elif advice := next((text for magic, text in _OTHER_FORMATS.items() if re.match(magic, source.head)), None):
        raise MolvaError(advice)
    elif _XML.match(source.head.replace(b"\0", b"")):
        from ops.files.formats.xml_feeds import xml_entries

        yield from xml_entries(source, options.encoding, maker)
    else:
        blocks = read_text(source, options.encoding, note)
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
        except UnknownScale as rating:
            raise MolvaError(
                f"the rating {rating} on line {line} is above 5, and the file gives no scale; name the top of its "
                "scale with --best, as in --best 10"
            ) from None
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
        with suppress(Refused, AmbiguousDate, UnknownScale):
            maker.make(*entry[1:])
        if maker.dates.order:
            break
    return held

"""The one reader of record files."""

import csv
import gzip
import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from topics.errors import MolvaError, Refused
from topics.events import parse_json


class Rejections:
    """Lists the rows that could not be used on standard error, and gives the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, path: str, line: int, reason: str) -> None:
        self.count += 1
        print(f"{path}:{line}: {reason}", file=sys.stderr)

    @property
    def status(self) -> int:
        return 1 if self.count else 0


def read_rows(
    path: str, shape: str, rejections: Rejections, args: Namespace | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The rows of an NDJSON or CSV file, with their line numbers. The path `-` is standard input.

    `shape` says what a row is: pages, reviews, objects, mentions, pairs, edges, topics or sites. `args` carries the
    flags of `add_reading`.
    """
    with ExitStack() as stack:
        raw: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        if raw.peek(2)[:2] == b"\x1f\x8b":
            raw = gzip.GzipFile(fileobj=raw)
        try:
            if raw.peek(64).lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"{":
                yield from _ndjson(raw, path, rejections)
            else:
                yield from _csv(raw, "\t" if ".tsv" in Path(path).suffixes else ",")
        except (UnicodeDecodeError, csv.Error, EOFError, gzip.BadGzipFile) as error:
            raise MolvaError(f"{path} cannot be read: {error}.") from None


def _ndjson(raw: Any, path: str, rejections: Rejections) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(raw, 1):
        if line.strip():
            try:
                row = parse_json(line.removeprefix(b"\xef\xbb\xbf"))
                if not isinstance(row, dict):
                    raise Refused("invalid_event", "not a JSON object")
            except Refused as refusal:
                rejections.add(path, number, refusal.detail)
            else:
                yield number, row


def _csv(raw: Any, delimiter: str) -> Iterator[tuple[int, dict[str, Any]]]:
    csv.field_size_limit(2**30)
    reader = csv.DictReader(io.TextIOWrapper(raw, "utf-8-sig", newline=""), delimiter=delimiter)
    for cells in reader:
        row: dict[str, Any] = {}
        for name, value in cells.items():
            if name and value and name.startswith("object."):
                row.setdefault("object", {})[name.removeprefix("object.")] = value
            elif name and value:
                row[name] = value
        yield reader.line_num, row

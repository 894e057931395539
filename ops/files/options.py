"""The flags of commands that read or write files."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import NamedTuple


class ReadOptions(NamedTuple):
    """The flags of `add_reading`."""

    source: str | None = None
    object: str | None = None
    map: Sequence[str] | None = None
    make_ids: bool = False
    best: float | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    needs_scale: bool = False  # the command has --best, so a rating above five with no scale can ask for it

    @classmethod
    def of(cls, args: Namespace | None) -> "ReadOptions":
        given = {name: value for name, value in vars(args or Namespace()).items() if name in cls._fields}
        return cls(**given, needs_scale="best" in given)


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading CSV, TSV, Excel, JSON, NDJSON, GeoJSON, XML or Parquet")
    group.add_argument("--source", help="the source of rows that name none")
    group.add_argument("--object", metavar="ID", help="the company or product of reviews that name none")
    group.add_argument(
        "--map", action="append", metavar="FIELD=COLUMN", help="read a field from a column, or a path such as a.b.0"
    )
    group.add_argument("--make-ids", action="store_true", help="give a row with no id one made from its content")
    group.add_argument("--best", type=_scale, metavar="N", help="the top of the scale, for ratings that give none")
    group.add_argument("--dates", choices=("dmy", "mdy"), help="whether 03/04/2024 has the day or the month first")
    group.add_argument("--encoding", help="such as windows-1251 (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook (default: the one whose header fits)")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("table", "ndjson", "csv", "parquet"),
        help="of the output (default: table on a terminal, ndjson in a pipe)",
    )


def _scale(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text)):
        raise ArgumentTypeError(f"{text} is not a number above 0")
    return int(text) if text.isdecimal() else float(text)

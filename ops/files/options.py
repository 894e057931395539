"""The flags of commands that read or write files."""

from argparse import ArgumentParser


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading CSV, TSV, xlsx, JSON, NDJSON or Parquet")
    group.add_argument("--source", help="the source of rows that name none")
    group.add_argument("--map", action="append", metavar="FIELD=COLUMN", help="read a field from this column")
    group.add_argument("--make-ids", action="store_true", help="give a row with no id one made from its content")
    group.add_argument("--dates", choices=("dmy", "mdy"), help="whether 03/04/2024 has the day or the month first")
    group.add_argument("--encoding", help="such as windows-1251 (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook (default: the one whose header fits)")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("table", "ndjson", "csv", "parquet"),
        help="of the output (default: table on a terminal, ndjson in a pipe)",
    )

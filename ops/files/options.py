"""The flags of commands that read or write files."""

from argparse import ArgumentParser


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument("--source", help="the source of rows that name none")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("ndjson", "csv", "parquet"), help="of the output (default: ndjson)")

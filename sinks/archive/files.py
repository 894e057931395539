"""The archive's Parquet files: their columns, and replacing rows in one."""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
import pyarrow
import pyarrow.compute
import pyarrow.parquet

from processors.state.disk import sync
from sinks.archive.columns import Row, schema_of, table_of
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument


class LinkRow(msgspec.Struct):
    source: str
    target: str
    anchor: str
    rel: str


class Layout:
    """The columns of one table. `key` names the one that holds the key of the record that a row comes from."""

    def __init__(self, model: type[msgspec.Struct]) -> None:
        self.schema = schema_of(model)
        self.key = "id" if "id" in self.schema.names else "source"


LAYOUTS = {
    "reviews": Layout(ReviewDocument),
    "pages": Layout(PageDocument),
    "objects": Layout(Cluster),
    "links": Layout(LinkRow),
    "imported-links": Layout(LinkRow),
}


def read_keys(path: Path, layout: Layout) -> list[str]:
    """The records that a file holds rows of. One that cannot be read is a copy of nothing."""
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            return list(file.read([layout.key])[layout.key].unique().to_pylist())
    except pyarrow.ArrowInvalid:
        return []


def replace_rows(path: Path, layout: Layout, keys: Collection[str], rows: Sequence[Row]) -> None:
    """Drop the rows of some keys and add others. Doing it twice changes nothing, and readers see before or after."""
    table = table_of(rows, layout.schema)
    if path.exists():
        with pyarrow.parquet.ParquetFile(path) as file:
            old = file.read()
        dropped = pyarrow.compute.is_in(old[layout.key], pyarrow.array(keys, pyarrow.string()))
        table = pyarrow.concat_tables([old.filter(pyarrow.compute.invert(dropped)), table])
    draft = path.with_name(f".{path.stem}.draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    if table.num_rows:
        pyarrow.parquet.write_table(table, draft, compression="zstd")
        sync(draft)
        draft.replace(path)
    else:
        draft.unlink(missing_ok=True)
        path.unlink(missing_ok=True)
    sync(path.parent)

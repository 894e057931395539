"""Reading Parquet."""

import base64
from collections.abc import Iterator
from decimal import Decimal
from typing import IO

import orjson
import pyarrow
import pyarrow.parquet

from ops.files.fields.rows import RowMaker
from ops.files.formats.tables import Entry
from topics.errors import MolvaError


def parquet_entries(file: IO[bytes], maker: RowMaker) -> Iterator[Entry]:
    """Rows are numbered from 1, in place of lines."""
    try:
        parquet = pyarrow.parquet.ParquetFile(file)
        header = tuple(name for name in parquet.schema_arrow.names if not name.startswith("__index_level_"))
        maker.check_header(header)
        number = 0
        for batch in parquet.iter_batches(2048, columns=header):
            columns = [_column(batch[name], name) for name in header]
            for cells in zip(*columns, strict=True):
                number += 1
                yield number, header, cells
    except (pyarrow.ArrowException, OSError) as error:
        raise MolvaError(f"it is not a whole Parquet file ({error})") from None


def _column(array: pyarrow.Array, name: str) -> list[object]:
    """Values as JSON has them: a time is text, and NaN is null."""

    def plain(value: object) -> object:
        if isinstance(value, bytes):
            return base64.b64encode(value).decode() if name == "body_base64" else value.decode(errors="replace")
        if isinstance(value, Decimal):
            return int(value) if value == int(value) else float(value)
        return str(value)

    if pyarrow.types.is_timestamp(array.type):
        array = array.cast(pyarrow.timestamp("us"), safe=False)
    cells: list[object] = array.to_pylist(maps_as_pydicts="lossy")
    if not pyarrow.types.is_string(array.type):
        cells = orjson.loads(orjson.dumps(cells, default=plain, option=orjson.OPT_NON_STR_KEYS))
    return cells

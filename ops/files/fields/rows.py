"""From a file's cells or keys to a row with Molva's names and spellings."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import orjson
import xxhash

from ops.files.fields import values
from ops.files.fields.columns import Columns
from ops.files.fields.dates import Dates
from ops.files.fields.vocabulary import fold
from topics.errors import MolvaError
from topics.validation.fields import invalid

Row = dict[str, Any]
Converter = Callable[[Any, str], Any]

_NO_VALUE = frozenset({"", "-", "–", "—", "n/a", "na", "nan", "null", "none", "nat", "#n/a", "н/д"})
_MAX_LAYOUTS = 1000


class RowMaker:
    """Builds the rows of one file. `note` is called once for each column that is read under another name."""

    def __init__(
        self, columns: Columns, dates: Dates, note: Callable[[str], None], source: str | None, make_ids: bool
    ) -> None:
        self.columns, self.dates, self._note = columns, dates, note
        self._source = source if columns.holds_events else None
        self._make_ids = make_ids and "id" in columns.fields
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._said: set[str] = set()
        self._object = Columns("objects") if "object" in columns.fields else None
        self._converters: dict[str, Converter] = {
            **dict.fromkeys(("updated_at", "published_at", "fetched_at"), dates.read),
            **dict.fromkeys(("lat", "lon"), values.degrees),
            **dict.fromkeys(("best", "status"), values.number),
            **dict.fromkeys(("deleted", "match"), values.truth),
            **dict.fromkeys(("id", "author_id", "id_a", "id_b"), values.identifier),
            **dict.fromkeys(("phone", "url", "category", "object", "attributes"), values.nested),
            "country": values.country,
            "kind": values.lower,
        }

    def check_header(self, header: tuple[str, ...]) -> None:
        """Reject the whole table if it lacks a required column, instead of rejecting every row."""
        present = {fold(name) for name in header}
        if absent := [column for column in self.columns.mapped if fold(column) not in present]:
            self._say(f"has no column {absent[0]!r}, which --map names")
        if lacking := self._lacking(self.columns.assign(header)):
            raise MolvaError(self.columns.advice(lacking, header))

    def make(self, header: tuple[str, ...], cells: Iterable[Any]) -> Row:
        layout = self._layouts.get(header) or self._lay_out(header)
        if layout.flat:
            row = {name: cell for name, cell in zip(layout.names, cells, strict=False) if cell not in ("", None)}
        else:
            row = _gather(layout.names, cells, self.columns)
        for field in layout.typed:
            if (value := row.get(field)) is None:
                continue
            if type(value) is str and len(value) < 5 and value.strip().lower() in _NO_VALUE and _may_lack(field):
                del row[field]
            elif field != "rating":
                row[field] = self._converters[field.rpartition(".")[2]](value, field)
            elif type(value) is str:
                row["rating"], best = values.rating(value)
                row |= {"best": best} if best else {}
        for field in layout.inner:
            outer, _, name = field.partition(".")
            if field in row and isinstance(row.setdefault(outer, {}), dict):
                row[outer] = row[outer] | {name: row.pop(field)}
        return self._complete(row)

    def _complete(self, row: Row) -> Row:
        if self._object and "object" in row:
            row["object"] = self._mention(row["object"], self._object)
        if self._make_ids and "id" not in row:
            row["id"] = xxhash.xxh3_64_hexdigest(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))
        if self._source:
            row.setdefault("source", self._source)
        if not self.columns.holds_events:  # events have a validator of their own
            for field, *_ in self.columns.needs:
                if field not in row:
                    raise invalid(field, "is required")
        return row

    def _mention(self, value: Any, columns: Columns) -> Any:
        if isinstance(value, str):
            return {"name": value}
        if isinstance(value, dict) and "id" not in value and "name" not in value:
            return dict(zip(columns.assign(list(value)), value.values(), strict=True))
        return value

    def _lay_out(self, header: tuple[str, ...]) -> "_Layout":
        names = self.columns.assign(header)
        for column, name in zip(header, names, strict=True):
            if fold(column) != fold(name):
                self._say(f"reading {column!r} as {name}")
        if "deleted" not in names and (lacking := self._lacking(names)):
            self._say(self.columns.advice(lacking, header))
        if len(self._layouts) >= _MAX_LAYOUTS:
            self._layouts.clear()
        known = [name for name in dict.fromkeys(names) if name in self.columns.fields]
        typed = [name for name in known if name == "rating" or name.rpartition(".")[2] in self._converters]
        self._layouts[header] = _Layout(names, typed)
        return self._layouts[header]

    def _lacking(self, names: list[str]) -> str | None:
        return self.columns.lacking([*names, "id"] if self._make_ids else names)

    def _say(self, text: str) -> None:
        if text not in self._said and len(self._said) < 30:
            self._said.add(text)
            self._note(text)


class _Layout:
    """The field names and conversions for one header, computed once for all its rows."""

    def __init__(self, names: list[str], typed: list[str]) -> None:
        self.names, self.typed, self.flat = names, typed, len(set(names)) == len(names)
        self.inner = [name for name in names if name.startswith(("object.", "attributes."))]


def _may_lack(field: str) -> bool:
    """Whether a cell such as "NA" means no value. It does not in an id, nor in a country, where it is Namibia."""
    return field not in ("id", "id_a", "id_b", "country", "object.country")


def _gather(names: Sequence[str], cells: Iterable[Any], columns: Columns) -> Row:
    """A row in which several columns have one name."""
    found: dict[str, list[Any]] = {}
    for name, cell in zip(names, cells, strict=False):
        if cell not in ("", None):
            spread = isinstance(cell, list) and columns.is_list(name)
            found.setdefault(name, []).extend(cell if spread else [cell])
    return {name: cells[0] if len(cells) == 1 else cells for name, cells in found.items()}

"""From a file's cells or keys to a row with Molva's names and spellings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson
import xxhash

from ops.files.fields import values
from ops.files.fields.columns import Columns, scale_of
from ops.files.fields.dates import Dates
from ops.files.fields.paths import Header, Paths
from ops.files.fields.survey import Survey
from ops.files.options import ReadOptions
from processors.extraction.replies import split_reply
from topics.errors import Refused
from topics.validation.fields import invalid

Row = dict[str, Any]
Converter = Callable[[Any, str], Any]

_NO_VALUE = frozenset({"", "-", "–", "—", "n/a", "na", "nan", "null", "none", "nat", "#n/a", "н/д"})
_CONVERTERS: dict[str, Converter] = {
    **dict.fromkeys(("lat", "lon"), values.degrees),
    **dict.fromkeys(("best", "status"), values.number),
    **dict.fromkeys(("deleted", "match", "is_open"), values.truth),
    **dict.fromkeys(("id", "author_id", "id_a", "id_b"), values.identifier),
    **dict.fromkeys(("pros", "cons"), values.remark),
    "object": values.nested,
    "attributes": values.attributes,
    "phone": values.phones,
    "category": values.categories,
    "aliases": values.names,
    "photos": values.urls,
    "closed": values.closed,
    "helpful": values.count,
    "country": values.country,
    "kind": values.lower,
}
# Files use these names for other things too, so a value of another form is kept as an attribute.
_LENIENT = frozenset({"closed", "is_open", "helpful"})


class UnknownScale(Exception):
    """A rating is above five, and nothing gives its scale."""


@dataclass(slots=True)
class _Layout:
    """The field names and conversions for one header, computed once for all its rows."""

    names: list[str]
    converters: list[tuple[str, Converter]]
    inner: list[tuple[str, str, str]]  # the names that lie within `object` or `attributes`, and their two parts
    flat: bool  # no two columns have one name
    best: float | None


class RowMaker:
    """Builds the rows of one file."""

    def __init__(self, shape: str, options: ReadOptions) -> None:
        self.columns, self.dates = Columns(shape, options.map or ()), Dates(options.dates)
        self._options, self._holds_events = options, self.columns.holds_events
        self._source = options.source if self._holds_events else None
        self._make_ids = options.make_ids and "id" in self.columns.fields
        self._object = Columns("objects") if "object" in self.columns.fields else None
        self._paths, self.survey = Paths(self.columns), Survey(self.columns, self._make_ids)
        self._layout = lru_cache(maxsize=1000)(self._lay_out)
        self._last: tuple[Header | None, _Layout] = None, _Layout([], [], [], True, None)
        self._scale_unknown = options.needs_scale and not options.best and "rating" in self.columns.fields

    @property
    def in_doubt(self) -> bool:
        """Whether the rest of the file may yet show that the rows so far were misread."""
        return self._scale_unknown or self.survey.in_doubt

    def recognised(self, header: Header, cells: Sequence[Any]) -> int:
        """How many fields a record would fill."""
        return self.columns.recognised(self._paths.spread(header, cells)[0])

    def check_header(self, header: Header) -> None:
        """Stop at a table that lacks a column, instead of rejecting every row."""
        self.survey.check_header(header, self._paths.possible(header))

    def make(self, header: Header, cells: Sequence[Any]) -> Row:
        header, cells = self._paths.spread(header, cells)
        if header is not self._last[0]:  # the rows of a table share one
            self._last = header, self._layout(header)
        layout = self._last[1]
        if layout.flat:
            row = {
                name: cell for name, cell in zip(layout.names, cells, strict=False) if cell != "" and cell is not None
            }
        else:
            row = _gather(layout.names, cells, self.columns)
        for field, convert in layout.converters:
            if (value := row.get(field)) is None:
                continue
            try:
                blank = type(value) is str and len(value) < 5 and value.strip().lower() in _NO_VALUE
                if (blank and _may_lack(field)) or (value := convert(value, field)) is None:
                    del row[field]
                else:
                    row[field] = value
            except Refused:
                if field not in _LENIENT:
                    raise
                row[f"attributes.{field}"] = row.pop(field)
        for field, outer, name in layout.inner:
            if field not in row:
                continue
            if (within := row.get(outer)) is None:
                row[outer] = {name: row.pop(field)}
            elif type(within) is dict:
                within[name] = row.pop(field)
        return self._complete_review(row, layout, self._object) if self._object else self._complete(row)

    def _complete_review(self, row: Row, layout: _Layout, object_columns: Columns) -> Row:
        if type(rating := row.get("rating")) is tuple:
            rating, best = rating
            row["rating"] = rating
            if best:
                row["best"] = best
        if type(row.get("author")) is int:
            row["author"] = str(row["author"])
        if (mention := row.get("object")) is None:
            if self._options.object:
                row["object"] = {"id": self._options.object}
        elif type(mention) is str:
            row["object"] = {"name": mention}
        elif type(mention) is dict and "name" not in mention and "id" not in mention:
            row["object"] = dict(zip(object_columns.assign(list(mention)), mention.values(), strict=True))
        if type(text := row.get("text")) is str and (":" in text or "：" in text):
            own, reply = split_reply(text)
            if reply:
                row |= {"text": own, "reply": row.get("reply", reply)}
        self._complete(row)  # a made id does not depend on --best
        if (type(rating) is int or type(rating) is float) and "best" not in row:
            if layout.best:
                row["best"] = layout.best
            elif rating > 5 and self._options.needs_scale:
                raise UnknownScale(rating)
        return row

    def _complete(self, row: Row) -> Row:
        if "house" in row and type(row.get("address")) is str:
            row["address"] = values.with_house(row["address"], row.pop("house"))
        if self._make_ids and "id" not in row:
            row["id"] = xxhash.xxh3_64_hexdigest(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))
        if self._source:
            row.setdefault("source", self._source)
        if not self._holds_events:  # events have a validator of their own
            for field, *_ in self.columns.needs:
                if field not in row:
                    raise invalid(field, "is required")
        return row

    def _lay_out(self, header: Header) -> _Layout:
        names = self.columns.assign(header)
        self.survey.add(header, names)
        known = (name for name in dict.fromkeys(names) if name in self.columns.fields)
        converters = [(name, convert) for name in known if (convert := self._converter(name))]
        best = self._options.best or (scale_of(header[names.index("rating")]) if "rating" in names else None)
        placed = [*names, *(f"attributes.{name}" for name in _LENIENT.intersection(names))]
        inner = [(name, *name.partition(".")[::2]) for name in placed if name.startswith(("object.", "attributes."))]
        return _Layout(names, converters, inner, len(set(names)) == len(names), best)

    def _converter(self, field: str) -> Converter | None:
        name = field.rpartition(".")[2]
        if name.endswith("_at"):
            return self.dates.read
        if name == "url":
            return values.urls if self.columns.is_list(field) else values.nested
        return values.rating if name == "rating" else _CONVERTERS.get(name)


def _may_lack(field: str) -> bool:
    """Whether a cell such as "NA" means no value. It does not in an id, nor in a country, where it is Namibia."""
    return field not in ("id", "id_a", "id_b", "country", "object.country")


def _gather(names: Sequence[str], cells: Iterable[Any], columns: Columns) -> Row:
    """A row in which several columns have one name. A list field gets a tuple of them, for its converter to split."""
    found: dict[str, list[Any]] = {}
    for name, cell in zip(names, cells, strict=False):
        if cell not in ("", None):
            found.setdefault(name, []).append(cell)
    for name in found.keys() & columns.fields:
        if columns.is_list(name) and len(found[name]) > 1:
            found[name] = [tuple(found[name])]
    return {name: cells[0] if len(cells) == 1 else cells for name, cells in found.items()}

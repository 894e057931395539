"""Index rules: for each type of record, its fields, where they come from and what they are used for."""

import re
import tomllib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from processors.text.terms import ANALYSIS
from sinks.search.extractors import extractor
from sinks.search.records import MODELS, NAME_SOURCES, RATING_SOURCES, Type
from sinks.search.understanding.synonyms import Synonyms
from topics.errors import MolvaError
from topics.packing import digest, pack

Use = Literal["search", "snippet", "filter", "range", "sort", "facet", "return", "required"]

MAX_SEARCHED = 16  # a posting has four bits for its field
_TEXT_USES, _NUMBER_USES = {"search", "snippet", "filter", "facet"}, {"range", "sort"}
_OF_OBJECT = ("city", "category", "region", "country")
_NAME = re.compile("[a-z][a-z0-9_]*")


class Field(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    use: tuple[Use, ...]
    source: str = msgspec.field(default="", name="from")  # the field's own name by default
    type: Literal["text", "number", "date"] = "text"
    weight: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 1.0  # of a word found here
    boost: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 0.0  # a score is multiplied by 1 + boost * value


class Schema(msgspec.Struct, dict=True):
    """The rules of one type. A field has one meaning in it, while each kind may fill it from its own source."""

    type: Type
    variants: list[tuple[str, str, Field]]  # name, kind or "" for all, and rule
    related: list[str] = []  # for reviews: the filters that they take from their objects

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {name: field for name, _, field in self.variants}

    @cached_property
    def searched(self) -> list[str]:
        return self.named("search")

    @cached_property
    def names(self) -> list[str]:
        """The searched fields that hold an object's names."""
        own = (name for name in self.searched if (self.fields[name].source or name) in NAME_SOURCES)
        return list(own) if self.type == "object" else []

    @cached_property
    def numbers(self) -> list[str]:
        """Those that have a column."""
        wanted = (name for name, f in self.fields.items() if f.boost or not _NUMBER_USES.isdisjoint(f.use))
        return [name for name in wanted if name not in self.rating_fields]

    @cached_property
    def placed(self) -> bool:
        return {"lat", "lon"} <= set(self.numbers)

    @cached_property
    def rating_fields(self) -> list[str]:
        return [name for name, f in self.fields.items() if f.source in RATING_SOURCES]

    @cached_property
    def boosts(self) -> dict[str, float]:
        return {name: field.boost for name, field in self.fields.items() if field.boost}

    @cached_property
    def facets(self) -> list[str]:
        return self.named("facet")

    @cached_property
    def keywords(self) -> list[str]:
        """Filtered by postings. A facet is filtered by its column."""
        return [name for name in self.named("filter") if name not in self.facets]

    @cached_property
    def _sources(self) -> dict[str, dict[str, str]]:
        return {name: {k: f.source or name for n, k, f in self.variants if n == name} for name in self.fields}

    @cached_property
    def _uses(self) -> dict[str, list[str]]:
        return {use: [name for name, field in self.fields.items() if use in field.use] for use in get_args(Use)}

    def named(self, use: Use) -> list[str]:
        return self._uses[use]

    def values(self, name: str, records: Sequence[Any]) -> list[Any]:
        sources, model = self._sources[name], MODELS[self.type]
        values = extractor(sources[""], model)(records) if "" in sources else [None] * len(records)
        for kind in filter(None, sources):
            places = [n for n, own in enumerate(_kinds(records)) if own == kind]
            for n, value in zip(places, extractor(sources[kind], model)([records[n] for n in places]), strict=True):
                values[n] = value
        return values

    def complete(self, records: list[Any]) -> list[Any]:
        """The records that have every field which their kind requires."""
        for name, kind, field in self.variants:
            if "required" in field.use:
                rows = zip(records, _kinds(records), self.values(name, records), strict=True)
                records = [
                    record for record, own, value in rows if kind not in ("", own) or value not in (None, "", [])
                ]
        return records


class IndexRules(msgspec.Struct, dict=True):
    schemas: dict[Type, Schema]
    analysis: int = ANALYSIS

    @cached_property
    def name(self) -> str:
        """Equal rules have equal names, on any replica."""
        return f"{digest(pack(self)):016x}"


def load_rules(path: str = "") -> tuple[IndexRules, Synonyms]:
    """The built-in rules, under those of a file or a folder. Synonyms apply to queries, so they stand apart."""
    files = [
        file for folder in ("kinds", "synonyms") for file in sorted(Path(__file__).with_name(folder).glob("*.toml"))
    ]
    if path:
        files += sorted(Path(path).glob("*.toml")) if Path(path).is_dir() else [Path(path)]
    found: dict[Type, dict[tuple[str, str], Field]] = {name: {} for name in MODELS}
    synonyms: dict[str, list[str]] = {}
    for file in files:
        try:
            sections = tomllib.loads(file.read_text("utf-8-sig"))
            synonyms |= _synonyms(sections.pop("synonyms", {}))
            _read(sections, found)
        except (OSError, ValueError) as error:
            raise MolvaError(f"The index rules in {file} are wrong: {error}.") from None
    schemas = {name: _schema(name, fields) for name, fields in found.items()}
    filters, reviews = schemas["object"].named("filter"), schemas["review"]
    reviews.related = [name for name in _OF_OBJECT if name in filters and name not in reviews.fields]
    return IndexRules(schemas), Synonyms([word, *others] for word, others in synonyms.items())


def _synonyms(given: object) -> dict[str, list[str]]:
    try:
        return msgspec.convert(given, dict[str, list[str]])
    except msgspec.ValidationError:
        raise ValueError('each line of [synonyms] must be like bbq = ["barbecue"]') from None


def _read(file: dict[str, Any], found: dict[Type, dict[tuple[str, str], Field]]) -> None:
    if not isinstance(kind := file.pop("kind", ""), str):
        raise ValueError("kind must be text")
    for section, fields in file.items():
        if section not in MODELS or not isinstance(fields, dict) or (kind and section == "page"):
            raise ValueError(f"[{section}] must be [review], [object], [synonyms] or, in a file with no kind, [page]")
        for name, given in fields.items():
            try:
                found[section][name, kind] = _field(name, given, MODELS[section])
            except ValueError as error:
                raise ValueError(f"{section}.{name}: {error}") from None


def _field(name: str, given: object, model: type) -> Field:
    try:
        field = msgspec.convert(given, Field)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    if not _NAME.fullmatch(name) or name in ("score", "distance"):
        raise ValueError("a name is lower-case letters, digits and _, and neither score nor distance")
    if wrong := set(field.use) & (_NUMBER_USES if field.type == "text" else _TEXT_USES):
        raise ValueError(f"a {field.type} field cannot be used to {min(wrong)}")
    if field.boost and field.type != "number":
        raise ValueError("only a number can boost")
    if field.source in RATING_SOURCES:
        if model is not MODELS["object"] or field.type != "number" or set(field.use) - _NUMBER_USES:
            raise ValueError(f"{field.source} is an object's number, to range and sort by")
    elif field.use:
        extractor(field.source or name, model)
    return field


def _schema(type_name: Type, fields: dict[tuple[str, str], Field]) -> Schema:
    schema = Schema(type_name, [(name, kind, field) for (name, kind), field in fields.items() if field.use])
    for name, _, field in schema.variants:
        if _meaning(field) != _meaning(schema.fields[name]):
            raise MolvaError(f"The index rules give {type_name}.{name} different types, uses or weights in two kinds.")
    if not 0 < len(schema.searched) <= MAX_SEARCHED:
        raise MolvaError(f"The index rules must search from 1 to {MAX_SEARCHED} fields of a {type_name}.")
    if type_name != "object" and not {"filter", "facet"} <= set(schema.fields.get("status", Field(())).use):
        raise MolvaError(f"The index rules must keep {type_name}.status as a filter and a facet.")
    return schema


def _meaning(field: Field) -> object:
    return set(field.use) - {"required"}, field.type, field.weight, field.boost


def _kinds(records: Sequence[Any]) -> list[str | None]:
    """A review may give its kind as its object's."""
    return [getattr(r, "kind", None) or getattr(getattr(r, "object", None), "kind", None) for r in records]

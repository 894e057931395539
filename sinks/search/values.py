"""What an index takes from a batch of records, whichever store holds it: tokens, keywords, numbers and states."""

from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from processors.text.letters import squeezed
from processors.text.terms import analyzer_id_of, keyword, language_of_country, name_texts, term_id
from processors.text.tokens import NAME, VALUE_GAP, Array, Tokenizer, Tokens
from sinks.search.extractors import listed, number, seconds
from sinks.search.records import LISTED, PARTIAL, UNLISTED, keys_of
from sinks.search.rules import Schema

MAX_FACET_CHARS, MAX_FACET_VALUES = 200, 32

ValueSet = tuple[str, ...]


def keyword_term(field: str, value: object) -> int:
    return term_id(keyword_texts(field, [value])[0])


def keyword_texts(field: str, values: Sequence[object]) -> list[str]:
    """Ids are compared as they are, and other values as keywords."""
    return [f"{field}={value}" for value in (values if field.endswith("_id") else map(keyword, values))]


def texts_of(schema: Schema, name: str, records: Sequence[Any]) -> list[str]:
    values = schema.values(name, records)
    return [v if type(v) is str else "" if v is None else VALUE_GAP.join(scalars(v)) for v in values]


def analyzer_ids_of(records: Sequence[Any], fields: list[list[str]]) -> list[int]:
    """Each record's analyzer id. An object's country stands in for its language."""
    declared = [record.lang if hasattr(record, "lang") else language_of_country(record.country) for record in records]
    if all(all(map(str.isascii, texts)) for texts in fields):  # such a text has no telltale letter
        return list(map({language: analyzer_id_of(language, "") for language in set(declared)}.__getitem__, declared))
    return list(map(analyzer_id_of, declared, map("".join, zip(*fields, strict=True))))


def tokenized(
    schema: Schema, records: Sequence[Any], tokenizer: Tokenizer
) -> tuple[list[list[str]], list[int], Tokens]:
    """Each searched field's texts, each record's analyzer id, and the tokens by record and then by field."""
    fields, width = [texts_of(schema, name, records) for name in schema.searched], len(schema.searched)
    texts, analyzer_ids = [""] * (len(records) * width), analyzer_ids_of(records, fields)
    for field, values in enumerate(fields):
        texts[field::width] = values
    modes = np.array(analyzer_ids, np.int64)[:, None] + [NAME * (name in schema.names) for name in schema.searched]
    return fields, analyzer_ids, tokenizer(texts, modes.ravel())


def whole_name_texts(names: str) -> set[str]:
    """The texts of the terms that find the names in one field whole, and by their beginnings."""
    return set(chain.from_iterable(name_texts(letters) for one in names.split(VALUE_GAP) if (letters := squeezed(one))))


def states_of(schema: Schema, records: Sequence[Any]) -> list[int]:
    if schema.type == "object":
        return [LISTED] * len(records)
    if schema.type == "review":
        return [LISTED if record.status == "published" else UNLISTED for record in records]
    return [LISTED if not r.duplicate_of else UNLISTED if r.relation == "exact" else PARTIAL for r in records]


def parents_of(schema: Schema, records: Sequence[Any]) -> Array:
    """The key of each review's object, or of each page's original."""
    if schema.type == "review":
        return keys_of([record.object_id or "" for record in records])
    return keys_of([record.duplicate_of or "" for record in records])


def scalars(value: Any) -> list[str]:
    return [str(v).lower() if type(v) is bool else str(v) for v in listed(value) if isinstance(v, str | int | float)]


def numbers_of(schema: Schema, name: str, records: Sequence[Any]) -> Array:
    values, parse = schema.values(name, records), seconds if schema.fields[name].type == "date" else number
    if parse is seconds or not set(map(type, values)) <= {float, NoneType}:
        values = [None if value is None else parse(value) for value in values]
    numbers = np.array(values, np.float64)  # None becomes NaN
    return np.where(np.isfinite(numbers), numbers, np.nan)


def value_set(value: str | tuple[str, ...] | None) -> ValueSet:
    values = (value,) if isinstance(value, str) else value or ()
    return tuple(sorted({one[:MAX_FACET_CHARS] for one in values if one})[:MAX_FACET_VALUES])

"""From a batch of records to the postings and doc values of a new segment."""

from collections.abc import Sequence
from itertools import chain, product
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from processors.text.letters import squeezed
from processors.text.terms import analyzer_id_of, keyword, language_of_country, name_texts, term_id
from processors.text.tokens import NAME, VALUE_GAP, Array, Tokenizer, Tokens
from sinks.search.extractors import listed, number, seconds
from sinks.search.index.doc_values import LISTED, PARTIAL, UNLISTED, DocValues, Ordinals, ValueSet
from sinks.search.index.postings import FIELD_BITS, encode
from sinks.search.records import keys_of
from sinks.search.rules import Schema

MAX_FACET_CHARS, MAX_FACET_VALUES = 200, 32


class Inverted(NamedTuple):
    terms: Array
    stream: Array
    stops: Array
    analyzer_ids: list[int]
    doc_values: DocValues
    tokens: Tokens


def keyword_term(field: str, value: object) -> int:
    return term_id(_keyword_texts(field, [value])[0])


def _keyword_texts(field: str, values: Sequence[object]) -> list[str]:
    """Ids are compared as they are, and other values as keywords."""
    return [f"{field}={value}" for value in (values if field.endswith("_id") else map(keyword, values))]


def texts_of(schema: Schema, name: str, records: Sequence[Any]) -> list[str]:
    values = schema.values(name, records)
    return [v if type(v) is str else "" if v is None else VALUE_GAP.join(_scalars(v)) for v in values]


def analyzer_ids_of(records: Sequence[Any], fields: list[list[str]]) -> list[int]:
    """Each record's analyzer id. An object's country stands in for its language."""
    declared = [record.lang if hasattr(record, "lang") else language_of_country(record.country) for record in records]
    if all(all(map(str.isascii, texts)) for texts in fields):  # such a text has no telltale letter
        return list(map({language: analyzer_id_of(language, "") for language in set(declared)}.__getitem__, declared))
    return list(map(analyzer_id_of, declared, map("".join, zip(*fields, strict=True))))


def invert(schema: Schema, records: Sequence[Any], tokenizer: Tokenizer, ordinals: list[Ordinals]) -> Inverted:
    size, width = len(records), len(schema.searched)
    fields = [texts_of(schema, name, records) for name in schema.searched]
    texts, analyzer_ids = [""] * (size * width), analyzer_ids_of(records, fields)
    for field, values in enumerate(fields):
        texts[field::width] = values
    modes = np.array(analyzer_ids, np.int64)[:, None] + [NAME * (name in schema.names) for name in schema.searched]
    tokens = tokenizer(texts, modes.ravel())
    text_slots = ((np.arange(size) << FIELD_BITS)[:, None] + np.arange(width)).ravel()

    # A keyword and a whole name are each one more token.
    wholes, whole_slots = map(np.concatenate, zip(_keywords(schema, records), _names(schema, fields), strict=True))
    terms, rows = np.unique(np.concatenate([tokens.terms, wholes]), return_inverse=True)
    ends, capacity = np.zeros(len(terms), np.int64), len(tokens.entries) + len(wholes)
    slots, positions = np.empty(capacity, np.int64), np.empty(capacity, np.int32)
    _sort_by_term(
        rows,
        np.concatenate([tokens.entries, np.arange(len(tokens.terms), len(rows), dtype=np.int32)]),
        np.concatenate([np.repeat(text_slots, tokens.counts), whole_slots]),
        np.concatenate([tokens.positions, np.zeros(len(wholes), np.int32)]),
        ends,
        slots,
        positions,
    )

    doc_values = DocValues.empty(schema, size)
    doc_values.keys[:] = keys_of([record.id for record in records])
    doc_values.lengths[:] = tokens.lengths.reshape(size, width).T
    for row, name in enumerate(schema.numbers):
        doc_values.numbers[row] = _numbers(schema, name, records)
    for row, name in enumerate(schema.facets):
        doc_values.codes[row] = _codes(schema.values(name, records), ordinals[row])
    _fill_fixed_columns(schema, records, doc_values)
    stream, stops = encode(terms, ends, slots, positions)
    return Inverted(terms, stream, stops, sorted(set(analyzer_ids)), doc_values, tokens)


def _fill_fixed_columns(schema: Schema, records: Sequence[Any], doc_values: DocValues) -> None:
    """Those that no index rule can change."""
    if schema.type == "object":
        doc_values.states[:], doc_values.closed[:] = LISTED, [record.closed for record in records]
    elif schema.type == "review":
        doc_values.states[:] = [LISTED if record.status == "published" else UNLISTED for record in records]
        doc_values.parents[:] = keys_of([record.object_id or "" for record in records])
    else:
        states = (LISTED if not r.duplicate_of else UNLISTED if r.relation == "exact" else PARTIAL for r in records)
        doc_values.states[:] = list(states)
        doc_values.parents[:] = keys_of([record.duplicate_of or "" for record in records])


def _scalars(value: Any) -> list[str]:
    return [str(v).lower() if type(v) is bool else str(v) for v in listed(value) if isinstance(v, str | int | float)]


def _keywords(schema: Schema, records: Sequence[Any]) -> tuple[Array, Array]:
    texts, holders = [], list[int]()
    for name in schema.keywords:
        values = schema.values(name, records)
        if set(map(type, values)) == {str}:
            holders += range(len(values))
        else:
            given = [(n, one) for n, value in enumerate(values) if value is not None for one in _scalars(value)]
            holders, values = holders + [n for n, _ in given], [one for _, one in given]
        texts += _keyword_texts(name, values)
    return keys_of(texts), np.array(holders, np.int64) << FIELD_BITS


def _names(schema: Schema, fields: list[list[str]]) -> tuple[Array, Array]:
    """The term and the slot of each whole name and of each of its beginnings, in the order of slots."""
    texts, slots = list[str](), list[int]()
    places = sorted(map(schema.searched.index, schema.names))
    for document, field in product(range(len(fields[0])), places):
        if text := fields[field][document]:
            own = (name_texts(letters) for name in text.split(VALUE_GAP) if (letters := squeezed(name)))
            texts += set(chain.from_iterable(own))
            slots += [document << FIELD_BITS | field] * (len(texts) - len(slots))
    return keys_of(texts), np.array(slots, np.int64)


def _numbers(schema: Schema, name: str, records: Sequence[Any]) -> Array:
    values, parse = schema.values(name, records), seconds if schema.fields[name].type == "date" else number
    if parse is seconds or not set(map(type, values)) <= {float, NoneType}:
        values = [None if value is None else parse(value) for value in values]
    numbers = np.array(values, np.float64)  # None becomes NaN
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _codes(values: list[Any], ordinals: Ordinals) -> list[int]:
    if not set(map(type, values)) <= {str, NoneType}:
        values = [value if value is None or type(value) is str else tuple(_scalars(value)) for value in values]
    codes = {value: ordinals.code(_value_set(value)) for value in set(values)}
    return list(map(codes.__getitem__, values))


def _value_set(value: str | tuple[str, ...] | None) -> ValueSet:
    values = (value,) if isinstance(value, str) else value or ()
    return tuple(sorted({one[:MAX_FACET_CHARS] for one in values if one})[:MAX_FACET_VALUES])


@njit(cache=True, nogil=True)
def _sort_by_term(
    rows: Array, entries: Array, slots: Array, positions: Array, ends: Array, new_slots: Array, new_positions: Array
) -> None:
    """A counting sort, which keeps the tokens of each term in their order."""
    for entry in entries:
        ends[rows[entry]] += 1
    total = 0
    for n in range(len(ends)):
        ends[n], total = total, total + ends[n]
    for token in range(len(entries)):
        term = rows[entries[token]]
        new_slots[ends[term]], new_positions[ends[term]] = slots[token], positions[token]
        ends[term] += 1

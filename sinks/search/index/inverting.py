"""From a batch of records to the postings and doc values of a new segment."""

from collections.abc import Sequence
from itertools import product
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from processors.text.tokens import Array, Tokenizer, Tokens
from sinks.search.index.doc_values import DocValues, Ordinals
from sinks.search.index.postings import FIELD_BITS, encode
from sinks.search.records import keys_of
from sinks.search.rules import Schema
from sinks.search.values import (
    keyword_texts,
    numbers_of,
    parents_of,
    scalars,
    states_of,
    tokenized,
    value_set,
    whole_name_texts,
)


class Inverted(NamedTuple):
    terms: Array
    stream: Array
    stops: Array
    analyzer_ids: list[int]
    doc_values: DocValues
    tokens: Tokens


def invert(schema: Schema, records: Sequence[Any], tokenizer: Tokenizer, ordinals: list[Ordinals]) -> Inverted:
    size, width = len(records), len(schema.searched)
    fields, analyzer_ids, tokens = tokenized(schema, records, tokenizer)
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
        doc_values.numbers[row] = numbers_of(schema, name, records)
    for row, name in enumerate(schema.facets):
        doc_values.codes[row] = _codes(schema.values(name, records), ordinals[row])
    doc_values.states[:] = states_of(schema, records)
    if schema.type == "object":
        doc_values.closed[:] = [record.closed for record in records]
    else:
        doc_values.parents[:] = parents_of(schema, records)
    stream, stops = encode(terms, ends, slots, positions)
    return Inverted(terms, stream, stops, sorted(set(analyzer_ids)), doc_values, tokens)


def _keywords(schema: Schema, records: Sequence[Any]) -> tuple[Array, Array]:
    texts, holders = [], list[int]()
    for name in schema.keywords:
        values = schema.values(name, records)
        if set(map(type, values)) == {str}:
            holders += range(len(values))
        else:
            given = [(n, one) for n, value in enumerate(values) if value is not None for one in scalars(value)]
            holders, values = holders + [n for n, _ in given], [one for _, one in given]
        texts += keyword_texts(name, values)
    return keys_of(texts), np.array(holders, np.int64) << FIELD_BITS


def _names(schema: Schema, fields: list[list[str]]) -> tuple[Array, Array]:
    """The term and the slot of each whole name and of each of its beginnings, in the order of slots."""
    texts, slots = list[str](), list[int]()
    places = sorted(map(schema.searched.index, schema.names))
    for document, field in product(range(len(fields[0])), places):
        if text := fields[field][document]:
            texts += whole_name_texts(text)
            slots += [document << FIELD_BITS | field] * (len(texts) - len(slots))
    return keys_of(texts), np.array(slots, np.int64)


def _codes(values: list[Any], ordinals: Ordinals) -> list[int]:
    if not set(map(type, values)) <= {str, NoneType}:
        values = [value if value is None or type(value) is str else tuple(scalars(value)) for value in values]
    codes = {value: ordinals.code(value_set(value)) for value in set(values)}
    return list(map(codes.__getitem__, values))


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

"""From index rules to mappings, and from records to the fields that those mappings name."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from processors.text.terms import keyword
from processors.text.tokens import Tokenizer, Tokens
from sinks.documents.ratings import Rating
from sinks.opensearch.client import Json
from sinks.opensearch.indexes import COLUMN, KEYWORD, SORTED_KEYWORD
from sinks.opensearch.search.terms import NEXT_VALUE, SAME_POSITION, term_text, term_texts, token_texts
from sinks.search.records import RATING_SOURCES, Type, key_of, keys_of
from sinks.search.rules import IndexRules, Schema
from sinks.search.understanding.bm25 import B
from sinks.search.values import (
    keyword_term,
    numbers_of,
    parents_of,
    scalars,
    states_of,
    tokenized,
    value_set,
    whole_name_texts,
)

ANALYSIS_SETTINGS: Json = {
    "filter": {
        "stack": {"type": "pattern_capture", "patterns": [f"([^{SAME_POSITION}]+)"], "preserve_original": False}
    },
    "analyzer": {"terms": {"tokenizer": "terms", "filter": ["stack"]}},
    "tokenizer": {"terms": {"type": "whitespace", "max_token_length": 2**20}},
}

_NO_PARENT = key_of("")
_MOST_CACHED = 50_000


def similarities(schema: Schema) -> Json:
    """A field scores a term by its count, weighted and normalised as in BM25F. The query adds, saturates and weighs.

    Lucene's own statistics are a shard's and include deleted documents, so they would make a score depend on the copy
    that answers. The field's average length comes from the query instead, as its boost.
    """
    count = f"doc.freq / ({1 - B} + {B} * doc.length / query.boost)"
    sources = {name: f"return {float(schema.fields[name].weight)} * {count};" for name in schema.searched}
    return {f"of_{name}": {"type": "scripted", "script": {"source": source}} for name, source in sources.items()}


def search_mappings(schema: Schema) -> Json:
    found = {"state": KEYWORD, "analyzer": SORTED_KEYWORD, "key": {"type": "long"}, "parent": {"type": "long"}}
    for name in schema.searched:
        found[f"text_{name}"] = {"type": "text", "analyzer": "terms", "similarity": f"of_{name}"}
        found[f"length_{name}"] = COLUMN
    found |= {f"keyword_{name}": KEYWORD for name in schema.named("filter")}
    found |= {f"facet_{name}": {"type": "keyword", "index": False} for name in schema.facets}
    found |= {f"number_{name}": {"type": "double"} for name in schema.numbers}
    if schema.placed:
        found["place"] = {"type": "geo_point"}
    if schema.type == "object":
        found |= {"closed": {"type": "long"}} | {rating_field(source): {"type": "double"} for source in RATING_SOURCES}
    return found


def rating_field(source: str) -> str:
    return source.replace("rating.", "rated_")


def number_field(schema: Schema, name: str) -> str:
    return rating_field(schema.fields[name].source) if name in schema.rating_fields else f"number_{name}"


def rating_fields(rating: Rating | None) -> Json:
    values = (rating.reviews or 0, rating.count, rating.average, rating.score) if rating else (0, 0, None, None)
    return dict(zip(map(rating_field, RATING_SOURCES), values, strict=True))


def filter_term(field: str, value: object) -> str:
    return term_text(keyword_term(field, value))


def searched_texts(schema: Schema, fields: list[list[str]], tokens: Tokens) -> list[list[str]]:
    """For each searched field, each record's terms. Those of a whole name stand at its first position."""
    texts, width = token_texts(tokens), len(fields)
    found = [texts[n::width] for n in range(width)]
    for field in map(schema.searched.index, schema.names):
        for n, names in enumerate(fields[field]):
            if names and (wholes := whole_name_texts(names)):
                found[field][n] = SAME_POSITION.join([*term_texts(keys_of(sorted(wholes))), found[field][n]])
    return found


class FieldMaker:
    """It is not thread-safe."""

    def __init__(self, rules: IndexRules, on_tokens: Callable[[Type, Tokens], None]) -> None:
        self._rules, self._on_tokens, self._tokenizer = rules, on_tokens, Tokenizer()
        self._facets: dict[tuple[str, object], Json] = {}

    def of(self, kind: Type, records: list[Any]) -> dict[str, Json]:
        """By id, for those records that have all the fields which the rules require."""
        schema = self._rules.schemas[kind]
        if not (records := schema.complete(records)):
            return {}
        fields, analyzer_ids, tokens = tokenized(schema, records, self._tokenizer)
        self._on_tokens(kind, tokens)
        ids = [record.id for record in records]
        fixed = zip(states_of(schema, records), analyzer_ids, keys_of(ids).tolist(), strict=True)
        documents: list[Json] = [{"state": state, "analyzer": analyzer, "key": key} for state, analyzer, key in fixed]
        if kind == "object":
            _fill(documents, "closed", [int(record.closed) for record in records])
        else:
            _fill(documents, "parent", [None if k == _NO_PARENT else k for k in parents_of(schema, records).tolist()])
        lengths = tokens.lengths.reshape(len(records), -1).T.tolist()
        for name, texts, own in zip(schema.searched, searched_texts(schema, fields, tokens), lengths, strict=True):
            _fill(documents, f"text_{name}", [t.split(NEXT_VALUE) if NEXT_VALUE in t else t or None for t in texts])
            _fill(documents, f"length_{name}", [length or None for length in own])
        for name in schema.keywords:
            values = schema.values(name, records)
            _fill(
                documents, f"keyword_{name}", [[filter_term(name, v) for v in scalars(one)] or None for one in values]
            )
        for name in schema.facets:
            for document, value in zip(documents, schema.values(name, records), strict=True):
                if value is not None:
                    document |= self._facet(schema, name, value if type(value) is str else tuple(scalars(value)))
        for name in schema.numbers:
            numbers = numbers_of(schema, name, records).tolist()
            _fill(documents, f"number_{name}", [None if math.isnan(number) else number for number in numbers])
        if schema.placed:
            _fill(documents, "place", list(map(_place, documents)))
        return dict(zip(ids, documents, strict=True))

    def _facet(self, schema: Schema, name: str, value: str | tuple[str, ...]) -> Json:
        """A facet's values as they are spelled, and as filters compare them. Few are distinct, so they are cached."""
        if (found := self._facets.get(key := (f"{schema.type}.{name}", value))) is None:
            if len(self._facets) >= _MOST_CACHED:
                self._facets.clear()
            spellings = list({keyword(one): one for one in value_set(value)}.values())
            found = self._facets[key] = {f"facet_{name}": spellings} if spellings else {}
            if spellings and name in schema.named("filter"):
                found[f"keyword_{name}"] = [filter_term(name, one) for one in spellings]
        return found


def _fill(documents: list[Json], field: str, values: Sequence[object]) -> None:
    for document, value in zip(documents, values, strict=True):
        if value is not None:
            document[field] = value


def _place(document: Json) -> Json | None:
    """Index rules may take coordinates from any attribute, and OpenSearch rejects a document whose point is none."""
    lat, lon = document.get("number_lat", math.inf), document.get("number_lon", math.inf)
    return {"lat": lat, "lon": lon} if abs(lat) <= 90 and abs(lon) <= 180 else None

"""The addends of each hit's score. OpenSearch gives the score of each part, as that of a named query."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

from processors.text.tokens import Tokenizer
from sinks.opensearch.indexes import terms
from sinks.opensearch.search.fields import searched_texts
from sinks.opensearch.search.scoring import Addend, Scorer
from sinks.opensearch.search.terms import occurrences
from sinks.search.results import Reason
from sinks.search.values import tokenized

_tokenizer, _tokenizing = cache(Tokenizer), Lock()


def explain(scorer: Scorer, addends: list[Addend], keys: Sequence[int], records: list[Any]) -> list[list[Reason]]:
    if not keys:
        return []
    schema, named = scorer.words.schema, []
    for n, addend in enumerate(addends):
        named += [{"bool": {"must": scorer.part_query(part), "_name": f"{n} {m}"}} for m, part in enumerate(addend)]
    body = {"query": {"bool": {"filter": terms("key", keys), "should": named}}, "sort": ["key"], "size": len(keys)}
    hits = scorer.words.session.search(schema.type, body, include_named_queries_score="true")["hits"]["hits"]
    scores = {hit["sort"][0]: hit.get("matched_queries", {}) for hit in hits}
    with _tokenizing:
        fields, _, tokens = tokenized(schema, records, _tokenizer())
    texts = dict(zip(schema.searched, searched_texts(schema, fields, tokens), strict=True))

    def reasons(row: int, own: dict[str, float]) -> list[Reason]:
        found = []
        for n, addend in enumerate(addends):
            if matched := [(own[name], part) for m, part in enumerate(addend) if (name := f"{n} {m}") in own]:
                score, part = max(matched, key=lambda pair: pair[0])
                counts = {name: occurrences(texts[name][row], part.terms) for name in scorer.words.fields(part.fields)}
                held = {name: count for name, count in counts.items() if count}
                found.append(Reason(part.variant.text, part.kind, score, part.weight, part.idf, part.doc_freq, held))
        return found

    return [reasons(row, scores.get(key, {})) for row, key in enumerate(keys)]

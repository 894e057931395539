"""tantivy's side of the search benchmark, with the fields of Molva's default rules for reviews.

It runs at its best: one indexing thread, and a single commit, while Molva makes every batch searchable.
"""

from pathlib import Path
from typing import Any

import tantivy

from ops.bench.harness.measure import Cost, measure, megabytes
from ops.bench.search.work import Answers, Query, Turns, ask, batches
from processors.ratings.stars import star_of
from sinks.search.extractors import FUNCTIONS, seconds


def run(
    work: Path, folder: Path, queries: dict[str, list[Query]], turns: Turns
) -> tuple[Cost, float, dict[str, Answers]]:
    folder.mkdir()
    index = tantivy.Index(review_schema(), str(folder))
    with measure() as cost:
        writer = index.writer(256_000_000, 1)
        for batch in batches(work, cost):
            for review in batch:
                writer.add_document(review_document(review))
        writer.commit()
        writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def answer(query: Query) -> int:
        found: Any = searcher.search(_query(index, query), 10, True, None if query.text else "published_at")
        for _, address in found.hits:
            searcher.doc(address)
        return int(found.count)

    return cost, megabytes(folder), ask(answer, queries, turns)


def review_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, stored=True, tokenizer_name="en_stem", index_option="position")
    for name in ("id", "object_id", "author_id"):
        builder.add_text_field(name, stored=True, tokenizer_name="raw", index_option="basic")
    for name in ("source", "lang", "status", "stars", "mood"):
        builder.add_text_field(name, name not in ("stars", "mood"), True, tokenizer_name="raw", index_option="basic")
    for name in ("published_at", "rating", "sentiment"):
        builder.add_float_field(name, stored=True, fast=True)
    return builder.build()


def review_document(review: Any) -> tantivy.Document:
    document = tantivy.Document()
    for name in ("id", "title", "text", "object_id", "author_id", "source", "lang", "status"):
        if value := getattr(review, name):
            document.add_text(name, value)
    if review.stars is not None:
        document.add_text("stars", str(star_of(review.stars)))
        document.add_float("rating", review.stars)
    if review.sentiment is not None:
        document.add_text("mood", FUNCTIONS["mood"](review.sentiment))
        document.add_float("sentiment", review.sentiment)
    if review.published_at:
        document.add_float("published_at", seconds(review.published_at))
    return document


def _query(index: tantivy.Index, query: Query) -> tantivy.Query:
    schema, parts = index.schema, []
    if query.text:
        parts.append(index.parse_query(query.text, ["title", "text"], {"title": 2.0}))
    for field, value in (("source", query.source), ("object_id", query.object_id)):
        if value:
            parts.append(tantivy.Query.term_query(schema, field, value, "basic"))
    if query.least_rating:
        parts.append(tantivy.Query.range_query(schema, "rating", tantivy.FieldType.Float, float(query.least_rating)))
    return parts[0] if len(parts) == 1 else tantivy.Query.boolean_query([(tantivy.Occur.Must, p) for p in parts])

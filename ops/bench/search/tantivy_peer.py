"""tantivy's side of the search benchmark, with the fields of Molva's default rules for reviews.

It runs at its best: one indexing thread, documents as JSON that is made outside its time, a delete only before an edit,
and a single commit, while Molva makes every batch searchable.
"""

from pathlib import Path
from typing import Any

import orjson
import tantivy

from ops.bench.harness.measure import measure, megabytes
from ops.bench.search.work import Query, Side, Turns, ask, batches, uncounted
from processors.ratings.stars import star_of
from sinks.search.extractors import FUNCTIONS, seconds
from sinks.search.understanding.spelling import ONE_TYPO_FROM
from streams.allocator import collect_seldom


def run(work: Path, folder: Path, queries: dict[str, list[Query]], turns: Turns) -> Side:
    folder.mkdir()
    index = tantivy.Index(review_schema(), str(folder))
    collect_seldom()
    with measure() as cost:
        writer = index.writer(256_000_000, 1)
        for batch in batches(work, cost):
            with uncounted(cost):
                rows = [(review.updated_at and review.id, review_json(review)) for review in batch]
            for replaced, row in rows:
                if replaced:
                    writer.delete_documents_by_term("id", replaced)
                writer.add_json(row)
        writer.commit()
        writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def answer(query: Query) -> int:
        found: Any = searcher.search(_query(index, query), 10, True, None if query.text else "published_at")
        for _, address in found.hits:
            searcher.doc(address)
        return int(found.count)

    return Side(cost, {"disk_mb": megabytes(folder)}, ask(answer, queries, turns))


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


def review_json(review: Any) -> str:
    """tantivy parses this faster than Python can fill one of its Documents."""
    names = ("id", "title", "text", "object_id", "author_id", "source", "lang", "status")
    fields = {name: value for name in names if (value := getattr(review, name))}
    if review.stars is not None:
        fields |= {"stars": str(star_of(review.stars)), "rating": review.stars}
    if review.sentiment is not None:
        fields |= {"mood": FUNCTIONS["mood"](review.sentiment), "sentiment": review.sentiment}
    if review.published_at:
        fields["published_at"] = seconds(review.published_at)
    return orjson.dumps(fields).decode()


def _query(index: tantivy.Index, query: Query) -> tantivy.Query:
    schema, parts = index.schema, []
    if query.misspelt:
        parts.append(
            tantivy.Query.boolean_query([(tantivy.Occur.Should, _fuzzy(index, w)) for w in query.text.split()])
        )
    elif query.text:
        parts.append(index.parse_query(query.text, ["title", "text"], {"title": 2.0}))
    for field, value in (("source", query.source), ("object_id", query.object_id)):
        if value:
            parts.append(tantivy.Query.term_query(schema, field, value, "basic"))
    if query.least_rating:
        parts.append(tantivy.Query.range_query(schema, "rating", tantivy.FieldType.Float, float(query.least_rating)))
    return parts[0] if len(parts) == 1 else tantivy.Query.boolean_query([(tantivy.Occur.Must, p) for p in parts])


def _fuzzy(index: tantivy.Index, word: str) -> tantivy.Query:
    """One edit, in the words that are long enough for Molva to correct."""
    fuzzy = dict.fromkeys(("title", "text"), (False, 1, True)) if len(word) >= ONE_TYPO_FROM else {}
    return index.parse_query(word, ["title", "text"], {"title": 2.0}, fuzzy)

"""A text's sketch: the keys of its LSH buckets, and shingle fingerprints to verify a candidate with."""

from datetime import datetime
from functools import cache, lru_cache

import msgspec
import numpy as np

from processors.duplicates import kernels
from processors.duplicates.rules import DuplicateRules
from processors.duplicates.wording import respell, telling_words, without_reply
from processors.rules import RuleSet
from processors.sources.rules import SourceRules
from processors.text.arrays import Array, Tokens, tokenize
from processors.text.words import words
from topics.packing import digest
from topics.pages import PageText
from topics.reviews import Review

SEED, SCHEME = 1, "affine32"
"""Stored buckets depend on these, so they change only with the format of the tables."""

_YEAR_ONE = -62_135_596_800
_UNDATED = 2**52 - 1
_PAGE_KEYS = 0x5A5A5A5A5A5A5A5A  # keeps pages and reviews in buckets apart


PRECEDENCE_LENGTH, RANK_LENGTH = 17, 4


class BucketKeys(msgspec.Struct, array_like=True, gc=False):
    """All that the dedup stage gets of a text."""

    precedence: str  # source rank and date in hex; the lower is the original
    keys: list[int]


class Sketch(BucketKeys):
    shingles: bytes  # none for a short text
    digest: int  # of the letters and digits
    words: int
    author: int = 0
    object: str = ""
    template: int = 0  # a digest of the text without its object's name
    source: str | None = None
    telling: int = 2**16  # how many of its words are not stock words


def sketch_of(record: Review | PageText, rules: RuleSet) -> Sketch | None:
    """None for a text that cannot have a duplicate."""
    if isinstance(record, Review):
        return sketch_review(record, raw_sketch_of(record), rules)
    return sketch_page(record, rules)


def sketch_review(review: Review, raw: Sketch, rules: RuleSet) -> Sketch | None:
    return under_rules(raw, review.source, review.published_at or review.updated_at, rules)


def raw_sketch(review: Review, tokens: Tokens) -> Sketch:
    """The part of a review's sketch that no rule set bears on. It has no precedence yet."""
    tokens = without_reply(respell(tokens))
    sketch, mention = _sketch(tokens, ""), review.object
    sketch.source, sketch.telling = review.source, telling_words(tokens)
    if author := review.author_key:
        sketch.author = digest(author.encode())
    if mention:
        sketch.object = f"#{mention.id}" if mention.id else _name(mention.name or "")[0]
    if mention and mention.name and (blanked := kernels.without_name(tokens.words, _name(mention.name)[1])):
        sketch.template = blanked
        sketch.keys.append(blanked)
    return sketch


def raw_sketch_of(record: Review | PageText) -> Sketch:
    if isinstance(record, Review):
        return raw_sketch(record, tokenize(record.full_text))
    return _sketch(respell(tokenize(record.text or "")), "")


def under_rules(sketch: Sketch, source: str | None, date: str | None, rules: RuleSet) -> Sketch | None:
    """Complete a raw sketch in place. Returns None for a review that cannot have a duplicate."""
    limits = rules.get(DuplicateRules)
    if sketch.words < limits.reviews.min_words or sketch.telling < limits.min_telling_words:
        # Anyone may write "Great food!", and of several places. It is a repeat only from one author on one object.
        if not (sketch.author and sketch.object and sketch.digest):
            return None
        sketch.keys = [digest(f"{sketch.author} {sketch.digest} {sketch.object}".encode())]
        sketch.shingles, sketch.template = b"", 0
    sketch.precedence = _precedence(source, date, rules)
    return sketch


def sketch_page(page: PageText, rules: RuleSet) -> Sketch | None:
    sketch = _sketch(respell(tokenize(page.text or "")), _precedence(page.source, page.fetched_at, rules))
    sketch.keys = [key ^ _PAGE_KEYS for key in sketch.keys]
    return sketch if sketch.words >= rules.get(DuplicateRules).pages.min_words else None


@cache
def permutations() -> Array:
    from datasketch import MinHash  # takes most of a second, which only a process that sketches should pay

    return np.asarray(MinHash(num_perm=kernels.BANDS * kernels.ROWS, seed=SEED, scheme=SCHEME).permutations)


def _sketch(tokens: Tokens, precedence: str) -> Sketch:
    shingles, keys, letters, length = kernels.fingerprint(tokens.chars, tokens.words, permutations())
    return Sketch(precedence, [letters, *keys.tolist()], shingles.tobytes(), letters, length)


def _precedence(source: str | None, date: str | None, rules: RuleSet) -> str:
    time = round((datetime.fromisoformat(date).timestamp() - _YEAR_ONE) * 1000) if date else _UNDATED
    return f"{rules.get(SourceRules).rank(source):04x}{time:013x}"


@lru_cache(maxsize=20_000)
def _name(name: str) -> tuple[str, Array]:
    return "".join(words(name))[:80], respell(tokenize(name[:200])).words

"""A text's sketch: its LSH bands, and shingle fingerprints to verify a candidate with."""

from zlib import crc32

import msgspec
import numpy as np
from datasketch import MinHash

from processors.duplicates.rules import Rules
from processors.rules import RuleSet
from processors.sources.rules import Rules as SourceRules
from processors.text.words import words
from topics.packing import digest
from topics.pages import PageText
from topics.reviews import Review

_BANDS, _ROWS = 16, 3
_BLANK = MinHash(num_perm=_BANDS * _ROWS, seed=1, scheme="affine32", hashfunc=int)


class Sketch(msgspec.Struct, array_like=True):
    precedence: tuple[int, str]  # source rank and date; the lower is the original
    bands: list[int]
    shingles: bytes
    threshold: float


def sketch_review(review: Review, rules: RuleSet) -> Sketch | None:
    return _sketch("review", review.text, review.source, review.published_at or review.updated_at, rules)


def sketch_page(page: PageText, rules: RuleSet) -> Sketch | None:
    return _sketch("page", page.text, page.source, page.fetched_at, rules)


def _sketch(kind: str, text: str | None, source: str | None, date: str | None, rules: RuleSet) -> Sketch | None:
    found, own = words(text or ""), rules.get(Rules)
    if len(found) < max(own.min_words, 3):
        return None
    shingles = sorted({crc32(" ".join(run).encode()) for run in zip(found, found[1:], found[2:], strict=False)})
    minhash = _BLANK.copy()
    minhash.update_batch(shingles)
    rows = minhash.hashvalues.reshape(_BANDS, _ROWS)
    bands = [digest(f"{kind}{n}".encode() + row.tobytes()) for n, row in enumerate(rows)]
    precedence = (rules.get(SourceRules).rank(source), date or "~")
    return Sketch(precedence, bands, np.array(shingles, "<u4").tobytes(), own.similarity)

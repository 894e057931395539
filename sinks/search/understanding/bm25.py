"""The constants of BM25F, and the parts of it that need no postings."""

import math

from sinks.search.understanding.plan import Clause, Variant

K1, B = 1.2, 0.75
COMMON_WEIGHT = 0.1


def idf(doc_freq: int, documents: int) -> float:
    doc_freq = min(doc_freq, documents)
    return math.log(1 + (documents - doc_freq + 0.5) / (doc_freq + 0.5))


def shares_with_prefix(clause: Clause) -> bool:
    """Not beside a half-typed word, which would then score as much as the finished one."""
    return len(clause.variants) == 1 or all(variant.form != "start" for variant in clause.variants)


def reason_kind(variant: Variant) -> str:
    if variant.kind != "typed":
        return variant.kind
    return {"start": "unfinished", "name": "name", "name_start": "name"}.get(
        variant.form, "phrase" if variant.words[1:] else "word"
    )

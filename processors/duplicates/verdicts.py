"""Verifying a candidate, and naming its relation to the original."""

from collections.abc import Callable

import msgspec
import numpy as np

from processors.duplicates.kernels import in_common
from processors.duplicates.rules import DuplicateRules, Thresholds
from processors.duplicates.sketch import PRECEDENCE_LENGTH, RANK_LENGTH, Sketch
from processors.duplicates.traces import is_trace_id
from processors.rules import RuleSet
from processors.text.arrays import Array
from topics.reviews import Relation


class Verdict(msgspec.Struct, array_like=True, order=True):
    """The least of a text's verdicts stands."""

    disputed: bool  # only another source's date says that the original came first
    precedence: str
    original: str
    relation: Relation
    similarity: float  # Jaccard, or for a partial copy the share of the shorter text that is in the other
    covers: bool = True  # the text holds most of the original


class Verification(msgspec.Struct, array_like=True):
    """Asks the owner of some candidates to compare a later text with them."""

    sketch: Sketch
    limits: Thresholds
    candidates: list[str]  # in order, each a precedence followed by a record's key


def limits_for(kind: str, rules: RuleSet) -> Thresholds:
    return rules.get(DuplicateRules).pages if kind == "page" else rules.get(DuplicateRules).reviews


def first_original(asked: Verification, sketches: Callable[[str], Sketch | None]) -> Verdict | None:
    """The earliest candidate that passes beyond dispute, or else the earliest that passes.

    `sketches` gives the sketch under a key, if the text is still there.
    """
    later, disputed = asked.sketch, None
    for candidate in asked.candidates:
        precedence, key = candidate[:PRECEDENCE_LENGTH], candidate[PRECEDENCE_LENGTH:]
        if not (earlier := sketches(key)) or not (found := compare(later, earlier, asked.limits)):
            continue
        original, outranks = key.partition(":")[2], precedence[:RANK_LENGTH] < later.precedence[:RANK_LENGTH]
        if earlier.source == later.source or outranks or is_trace_id(key):
            return Verdict(False, precedence, original, *found)
        own, other = _shingles(later), _shingles(earlier)
        disputed = disputed or Verdict(True, precedence, original, *found, 2 * in_common(own, other) > len(other))
    return disputed


def compare(later: Sketch, earlier: Sketch, limits: Thresholds) -> tuple[Relation, float] | None:
    if not (later.shingles and earlier.shingles):
        same = (later.digest, later.author, later.object) == (earlier.digest, earlier.author, earlier.object)
        return ("cross_post", 1.0) if same and later.author else None
    found = ("exact", 1.0) if later.digest == earlier.digest else _overlap(later, earlier, limits)
    if found is None:
        return None
    if later.author and later.author == earlier.author:
        return "cross_post", found[1]
    return ("template", found[1]) if _differ(later.object, earlier.object) else found  # type: ignore[return-value]


def _overlap(later: Sketch, earlier: Sketch, limits: Thresholds) -> tuple[Relation, float] | None:
    own, other = _shingles(later), _shingles(earlier)
    shared = in_common(own, other)
    jaccard = shared / (len(own) + len(other) - shared)
    if jaccard >= limits.near or (later.template and later.template == earlier.template):
        return "near", round(jaccard, 3)
    of_later, of_shorter = shared / len(own), shared / min(len(own), len(other))
    words = min(shared, of_later * later.words)  # Chinese has a shingle per character, so two per word
    for way in limits.copied:
        if words >= way.words and of_shorter >= way.of_shorter and of_later >= way.of_later:
            return "copied", round(of_shorter, 3)
    return None


def _shingles(sketch: Sketch) -> Array:
    return np.frombuffer(sketch.shingles, np.uint32)


def _differ(one: str, other: str) -> bool:
    """Two sites may call one object "Blue Heron" and "Blue Heron Cafe", and an id says nothing about a name."""
    if one.startswith("#") and other.startswith("#"):
        return one != other
    return not (one.startswith("#") or other.startswith("#") or one in other or other in one)

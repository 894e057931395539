"""Pages that are partly copies. Such a page is a hit only for a word that its original lacks."""

from collections.abc import Sequence

from sinks.opensearch.client import Json
from sinks.opensearch.indexes import all_of, any_of, none_of, term, terms
from sinks.opensearch.search.joins import rows
from sinks.opensearch.search.scoring import Scorer
from sinks.search.records import LISTED, PARTIAL, UNLISTED
from sinks.search.understanding.plan import Clause

_EXACT_COPIES = 4  # in a chain between a page and its listed original


def without_repeats(scorer: Scorer, clauses: Sequence[Clause], hits: Json) -> Json:
    """A filter for the listed pages and the partial copies that add a word. Too many copies to join are left out."""
    session, copies = scorer.words.session, all_of(hits, term("state", PARTIAL))
    if not (found := rows(session, "page", copies, ["key", "parent"])):
        return term("state", LISTED)
    originals = {row.values[0]: row.values[1] for row in found}
    for _ in range(_EXACT_COPIES):
        hidden = all_of(terms("key", list(set(originals.values()))), term("state", UNLISTED))
        if not (
            earlier := {row.values[0]: row.values[1] for row in rows(session, "page", hidden, ["key", "parent"]) or ()}
        ):
            break
        originals = {key: earlier.get(original, original) for key, original in originals.items()}
    telling = [scorer.matching([clause]) for clause in clauses if clause.telling and scorer.finds(clause)]
    words: dict[int, list[bool]] = {}
    for keys in (originals.keys(), originals.values()):
        words |= {
            row.values[0]: row.matches
            for row in rows(session, "page", terms("key", list(set(keys))), ["key"], telling) or ()
        }
    nothing = [False] * len(telling)
    adding = [
        key
        for key, original in originals.items()
        if any(own > theirs for own, theirs in zip(words.get(key, nothing), words.get(original, nothing), strict=True))
    ]
    return any_of([none_of(term("state", PARTIAL)), terms("key", adding)])

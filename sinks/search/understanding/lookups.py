"""From the words of a plan to the terms that an index holds."""

from typing import NamedTuple

from processors.text.terms import completion_term, name_term, terms_of


class Lookup(NamedTuple):
    """A variant's terms under one analyzer. The rest is for a single word, as in Terms."""

    terms: tuple[int, ...]
    prefix: int = 0
    prefix_share: float = 0
    common: bool = False


def lookups_of(words: tuple[str, ...], form: str, analyzer_ids: tuple[int, ...]) -> list[Lookup]:
    if form in ("name", "name_start"):
        return [Lookup((name_term(words[0], start=form == "name_start"),))]
    finished, last = (words[:-1], (completion_term(words[-1]),)) if form == "start" else (words, ())
    found: dict[tuple[int, ...], Lookup] = {}
    for analyzer_id in analyzer_ids or (0,):
        own = [terms_of(word, analyzer_id) for word in finished]
        terms = tuple([one.stem for one in own]) + last
        found.setdefault(terms, Lookup(terms, *own[0][1:]) if len(terms) == len(own) == 1 else Lookup(terms))
    return list(found.values())

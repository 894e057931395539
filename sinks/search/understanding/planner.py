"""From the pieces of a query to its plan: each word with the other ways to write it, and corrections."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import replace

from processors.text.compounds import split_words
from processors.text.terms import terms_of
from sinks.search.understanding.drafts import Draft, loose_words, spellings
from sinks.search.understanding.plan import Clause, Correction, Dictionary, Fields, Plan, Variant
from sinks.search.understanding.spelling import Speller
from sinks.search.understanding.synonyms import Synonyms
from sinks.search.understanding.syntax import Piece
from sinks.search.understanding.whole_names import WholeNames

T = TypeVar("T")

SYNONYM_WEIGHT, JOINED_WEIGHT, UNFINISHED_WEIGHT = 0.7, 0.7, 0.7

MAX_CORRECTED = 50
"""The unknown words of one query for which corrections are sought."""

# A name is often misspelt in its reviews too. Such a word is corrected if reviews have the correction this many times
# as often, at a weight that leaves the exact mentions in front.
_MISSPELT_RATIO, _MISSPELT_WEIGHT = 20, 0.15


@dataclass(frozen=True)
class Planner:
    dictionary: Dictionary
    synonyms: Synonyms
    correct: bool = True
    names: bool = False  # the documents are objects
    completing: bool = False  # the last word is surely unfinished
    mentions: Dictionary | None = None  # of the reviews by which objects are found too

    def search(self, pieces: Sequence[Piece], run: Callable[[Plan], T], fruitful: Callable[[T], bool]) -> T:
        """Run a query's plan. If that finds nothing, doubt the words that are known and try once more."""
        found = run(plan := self.plan(pieces))
        if self.correct and not fruitful(found) and (second := self.plan(pieces, doubt=True)) != plan:
            return again if fruitful(again := run(second)) else found
        return found

    def plan(self, pieces: Sequence[Piece], *, doubt: bool = False) -> Plan:
        """With `doubt`, a word that the index holds is respelled too. Only a name may then have a typo or a layout."""
        corrections: list[Correction] = []
        drafts = [draft for piece in pieces for draft in self._drafts(piece, corrections, doubt)]
        self._add_synonyms(drafts)
        if self.correct:
            self._add_joins(drafts, corrections)
            self._add_corrections(drafts, corrections, doubt)
        if drafts and drafts[-1].unfinished:
            self._add_completion(drafts, doubt)
        if self.names and drafts and not any(piece.role == "not" for piece in pieces):
            drafts += WholeNames(self.dictionary, self.correct, self.completing).clauses(drafts, pieces)
        counts = Counter(Clause(tuple(dict.fromkeys(d.variants)), d.role, d.fields, d.weight) for d in drafts)
        clauses = [one if n == 1 else replace(one, weight=one.weight * n) for one, n in counts.items()]
        return Plan(clauses, list({one.typed: one for one in corrections}.values()))

    def _drafts(self, piece: Piece, corrections: list[Correction], doubt: bool) -> list[Draft]:
        if not (words := split_words(piece.text)):
            return []
        if piece.literal:
            draft = Draft(piece.text, spellings(words), piece.role, piece.fields)
            if doubt and piece.role != "not" and (found := list(self._split_phrases(draft))):
                corrections.append(Correction(piece.text, [one.text for one in found], "split"))
                draft.variants += found
            return [draft]
        last = (drafts := loose_words(words, piece, self._synonyms))[-1]
        last.unfinished = self.names and piece.open_ended and bool(last.word) and (self.correct or self.completing)
        if self.correct and last.word and len(corrections) < MAX_CORRECTED:
            strange = not all(map(self._known, drafts)) and not (last.unfinished and self._begins_a_word(last))
            for speller in self._spellers(last) if strange or (doubt and self.names) else ():
                if found := speller.other_layout(piece.text, start=last.unfinished):
                    corrections.append(Correction(piece.text, [found[0].text], "layout"))
                    return [Draft(piece.text, found, piece.role, piece.fields)]
        return drafts

    def _split_phrases(self, phrase: Draft) -> Iterator[Variant]:
        """A compound takes a position for each part, so "wifi password" must be split to match "Wi-Fi password"."""
        words = phrase.variants[0].words
        for n, word in enumerate(words if len(words) <= MAX_CORRECTED else ()):
            for speller in self._spellers(phrase):
                for split in speller.corrections(word, typos=False):
                    if split.kind == "split":
                        yield Variant((*words[:n], *split.words, *words[n + 1 :]), "split")

    def _synonyms(self, words: Sequence[str], fields: Fields) -> list[Variant]:
        variants = (Variant(other, "synonym", SYNONYM_WEIGHT) for other in self.synonyms.of(words))
        return [variant for variant in variants if self._has(variant, fields)]

    def _add_synonyms(self, drafts: list[Draft]) -> None:
        for start, first in enumerate(drafts):
            for size in range(self.synonyms.longest_from(first.word) if first.word else 0):
                covered = drafts[start : start + size + 1]
                for draft in covered:
                    draft.variants += self._synonyms([one.word for one in covered], draft.fields)

    def _add_joins(self, drafts: list[Draft], corrections: list[Correction]) -> None:
        """Two words may be one. That needs no excuse, unless one is a stop word: "a part" is not "apart"."""
        for a, b in pairwise(drafts):
            if not (a.word.isalpha() and b.word.isalpha()) or a.fields != b.fields:
                continue
            known = all(self._has(draft.variants[0], draft.fields) for draft in (a, b))
            if known and any(terms_of(draft.word, 0).common for draft in (a, b)):
                continue
            joined = Variant((a.word + b.word,), "joined", JOINED_WEIGHT)
            if b.unfinished and (self.completing or not self._has(joined, a.fields)):
                joined = replace(joined, form="start")
            if self._has(joined, a.fields):
                a.variants.append(joined)
                b.variants.append(joined)
                if not known and not (b.unfinished and self._begins_a_word(b)):
                    corrections.append(Correction(f"{a.typed} {b.typed}", [joined.text], "joined"))

    def _add_corrections(self, drafts: list[Draft], corrections: list[Correction], doubt: bool) -> None:
        tries = 0
        for draft in drafts:
            if not draft.word or tries == MAX_CORRECTED or terms_of(draft.word, 0).common:
                continue
            begun = draft.unfinished and self._begins_a_word(draft)
            known = self._known(draft) or (begun and (self.completing or self._begins_a_name(drafts)))
            found = self._corrections(draft, known, begun) if doubt or not known else []
            if found:
                corrections.append(Correction(draft.typed, [one.text for one in found], found[0].kind))  # type: ignore[arg-type]
            elif self.names:
                found = self._of_names(draft)
            draft.variants += found
            tries += doubt or not known or self.names

    def _corrections(self, draft: Draft, known: bool, begun: bool) -> list[Variant]:
        found: dict[str, Variant] = {}
        for speller in self._spellers(draft):
            typos = not known or (self.names and speller.dictionary is self.dictionary)
            for spelling in dict.fromkeys(v.words[0] for v in draft.variants if v.kind == "typed" and not v.words[1:]):
                for variant in speller.corrections(spelling, typos=typos):
                    found.setdefault(variant.text, variant)
        if not (found or known) and "-" in draft.typed:  # of an unknown COVID-21, the word is left
            parts = (Variant((part.text,), "split", JOINED_WEIGHT) for part in split_words(draft.typed)[0].parts)
            words = (one for one in parts if len(one.text) > 2 and one.text.isalpha())
            found = {one.text: one for one in words if self._has(one, draft.fields)}
        if draft.unfinished and (self.completing or not (found or begun)):
            for variant in Speller(self.dictionary, draft.fields).corrections(draft.word, typos=True, start=True):
                found.setdefault(variant.text, variant)
        return list(found.values())

    def _of_names(self, draft: Draft) -> list[Variant]:
        """What a known word may be as well in a name: the other alphabet's, two words, or a slip that reviews make."""
        speller, typed = Speller(self.dictionary, draft.fields), draft.variants[0]
        found = speller.transliterations(draft.word)
        if self.mentions and not found and not self.dictionary.has(typed, draft.fields):
            for variant in speller.corrections(draft.word, typos=True):
                if variant.kind == "split" and not any(terms_of(word, 0).common for word in variant.words):
                    found.append(variant)
                elif self.mentions.count(variant, None) >= _MISSPELT_RATIO * self.mentions.count(typed, None) > 0:
                    found.append(replace(variant, weight=variant.weight * _MISSPELT_WEIGHT))
        return found

    def _add_completion(self, drafts: list[Draft], doubt: bool) -> None:
        """A word that exists goes on only after the word before it, so "bar" brings no barbers."""
        last, words = drafts[-1], tuple(draft.word for draft in drafts[-2:])
        if self.completing or doubt or not self.dictionary.has(last.variants[0], last.fields):
            words = (last.word,)
        elif len(words) == 1 or not words[0]:
            return
        if self.completing or not last.word.isdecimal():
            typed = sum(variant.kind == "typed" for variant in last.variants)
            last.variants.insert(typed, Variant(words, weight=UNFINISHED_WEIGHT, form="start"))

    def _spellers(self, draft: Draft) -> list[Speller]:
        return [Speller(dictionary, draft.fields) for dictionary in self._dictionaries(draft.fields)]

    def _dictionaries(self, fields: Fields) -> list[Dictionary]:
        return [self.dictionary, self.mentions] if self.mentions and not fields else [self.dictionary]

    def _has(self, variant: Variant, fields: Fields) -> bool:
        return any(dictionary.has(variant, fields) for dictionary in self._dictionaries(fields))

    def _known(self, draft: Draft) -> bool:
        return any(self._has(variant, draft.fields) for variant in draft.variants)

    def _begins_a_name(self, drafts: list[Draft]) -> bool:
        start = Variant(("".join(draft.word for draft in drafts),), form="name_start")
        return len(drafts) > 1 and self.dictionary.has(start, drafts[0].fields)

    def _begins_a_word(self, draft: Draft) -> bool:
        return self.dictionary.has(Variant((draft.word,), form="start"), draft.fields)

"""From the pieces of a query to its plan: each word with the other ways to write it, and corrections."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TypeVar

from msgspec.structs import replace

from processors.text.analyzers.zh import segment
from processors.text.compounds import Word, split_words
from processors.text.letters import IS_HAN, SIGNS, squeezed
from processors.text.terms import terms_of
from sinks.search.understanding.plan import Clause, Correction, Dictionary, Fields, Plan, Role, Variant
from sinks.search.understanding.spelling import ONE_TYPO_FROM, Speller
from sinks.search.understanding.synonyms import Synonyms
from sinks.search.understanding.syntax import Piece

T = TypeVar("T")

SYNONYM_WEIGHT, JOINED_WEIGHT, UNFINISHED_WEIGHT = 0.7, 0.7, 0.7
NAME_WEIGHT = 0.25
"""Of a whole name that equals the query, for each of the query's words."""

MAX_CORRECTED = 50
"""The unknown words of one query for which corrections are sought."""

_CHARACTER_WEIGHT, _PAIR_WEIGHT = 1.0, 0.5
_NAME_WORDS, _SLIP_WEIGHT = 4, 0.5
# A name is often misspelt in its reviews too. Such a word is corrected if reviews have the correction this many times
# as often, at a weight that leaves the exact mentions in front.
_MISSPELT_RATIO, _MISSPELT_WEIGHT = 20, 0.15


@dataclass
class _Draft:
    """A clause in the making."""

    typed: str
    variants: list[Variant]
    role: Role
    fields: Fields
    weight: float = 1.0
    word: str = ""  # folded and joined; empty where nothing may be added, as for a phrase
    unfinished: bool = False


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
        """With `doubt`, a word that the index holds is respelled too. Only in a name may it then have a typo."""
        corrections: list[Correction] = []
        drafts = [draft for piece in pieces for draft in self._drafts(piece, corrections, doubt)]
        self._add_synonyms(drafts)
        if self.correct:
            self._add_joins(drafts, corrections)
            self._add_corrections(drafts, corrections, doubt)
        if drafts and drafts[-1].unfinished:
            self._add_completion(drafts, doubt)
        if self.names and drafts and not any(piece.role == "not" for piece in pieces):
            drafts += self._name_clauses(drafts, pieces)
        counts = Counter(Clause(tuple(dict.fromkeys(d.variants)), d.role, d.fields, d.weight) for d in drafts)
        clauses = [one if n == 1 else replace(one, weight=one.weight * n) for one, n in counts.items()]
        return Plan(clauses, list({one.typed: one for one in corrections}.values()))

    def _drafts(self, piece: Piece, corrections: list[Correction], doubt: bool) -> list[_Draft]:
        if not (words := split_words(piece.text)):
            return []
        if piece.literal:
            draft = _Draft(piece.text, _spellings(words), piece.role, piece.fields)
            draft.variants += self._split_phrases(draft) if doubt and piece.role != "not" else ()
            return [draft]
        drafts: list[_Draft] = []
        for chinese, run in _runs(words):
            drafts += self._chinese(run, piece) if chinese else _loose(run[0], piece)
        last = drafts[-1]
        last.unfinished = self.names and piece.open_ended and bool(last.word) and (self.correct or self.completing)
        if self.correct and last.word and len(corrections) < MAX_CORRECTED:
            strange = not all(map(self._known, drafts)) and not (last.unfinished and self._begins_a_word(last))
            for speller in self._spellers(last) if strange or doubt else ():
                if found := speller.other_layout(piece.text, start=last.unfinished):
                    corrections.append(Correction(piece.text, [found[0].text], "layout"))
                    return [_Draft(piece.text, found, piece.role, piece.fields)]
        return drafts

    def _split_phrases(self, phrase: _Draft) -> Iterator[Variant]:
        """A compound takes a position for each part, so "wifi password" must be split to match "Wi-Fi password"."""
        words = phrase.variants[0].words
        for n, word in enumerate(words if len(words) <= MAX_CORRECTED else ()):
            for speller in self._spellers(phrase):
                for split in speller.corrections(word, typos=False):
                    if split.kind == "split":
                        yield Variant((*words[:n], *split.words, *words[n + 1 :]))

    def _chinese(self, characters: list[Word], piece: Piece) -> Iterator[_Draft]:
        """The segmented words of a run of Chinese match, and its characters and bigrams boost the score."""
        run, matching = "".join(word.whole for word in characters), dict[str, list[Variant]]()
        for word in segment(run):
            synonyms = self._synonyms(word, piece.fields)
            if len(word) > 2 and piece.role == "must":
                yield _Draft(word, [Variant(tuple(word)), *synonyms], piece.role, piece.fields)
            else:
                matching |= dict.fromkeys(_pairs(word) or [word], synonyms)
        for parts, weight in ((list(run), _CHARACTER_WEIGHT), (_pairs(run), _PAIR_WEIGHT)):
            for part in parts:
                role = piece.role if part in matching else "boost"
                yield _Draft(part, [Variant((part,)), *matching.get(part, ())], role, piece.fields, weight)

    def _synonyms(self, words: Sequence[str], fields: Fields) -> list[Variant]:
        variants = (Variant(other, "synonym", SYNONYM_WEIGHT) for other in self.synonyms.of(words))
        return [variant for variant in variants if self._has(variant, fields)]

    def _add_synonyms(self, drafts: list[_Draft]) -> None:
        for start, first in enumerate(drafts):
            for size in range(self.synonyms.longest_from(first.word) if first.word else 0):
                covered = drafts[start : start + size + 1]
                for draft in covered:
                    draft.variants += self._synonyms([one.word for one in covered], draft.fields)

    def _add_joins(self, drafts: list[_Draft], corrections: list[Correction]) -> None:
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

    def _add_corrections(self, drafts: list[_Draft], corrections: list[Correction], doubt: bool) -> None:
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

    def _corrections(self, draft: _Draft, known: bool, begun: bool) -> list[Variant]:
        found: dict[str, Variant] = {}
        for speller in self._spellers(draft):
            typos = not known or (self.names and speller.dictionary is self.dictionary)
            for spelling in dict.fromkeys(v.words[0] for v in draft.variants if v.kind == "typed" and not v.words[1:]):
                for variant in speller.corrections(spelling, typos=typos):
                    found.setdefault(variant.text, variant)
        if draft.unfinished and (self.completing or not (found or begun)):
            for variant in Speller(self.dictionary, draft.fields).corrections(draft.word, typos=True, start=True):
                found.setdefault(variant.text, variant)
        return list(found.values())

    def _of_names(self, draft: _Draft) -> list[Variant]:
        """What a known word may be as well in a name: the other alphabet's, or a slip that reviews make too."""
        speller, typed = Speller(self.dictionary, draft.fields), draft.variants[0]
        found = speller.transliterations(draft.word)
        if self.mentions and not found and not self.dictionary.has(typed, draft.fields):
            for variant in speller.corrections(draft.word, typos=True):
                if self.mentions.count(variant, None) >= _MISSPELT_RATIO * self.mentions.count(typed, None) > 0:
                    found.append(replace(variant, weight=variant.weight * _MISSPELT_WEIGHT))
        return found

    def _add_completion(self, drafts: list[_Draft], doubt: bool) -> None:
        """A word that exists goes on only after the word before it, so "bar" brings no barbers."""
        last, words = drafts[-1], tuple(draft.word for draft in drafts[-2:])
        if self.completing or doubt or not self.dictionary.has(last.variants[0], last.fields):
            words = (last.word,)
        elif len(words) == 1 or not words[0]:
            return
        if self.completing or not last.word.isdecimal():
            typed = sum(variant.kind == "typed" for variant in last.variants)
            last.variants.insert(typed, Variant(words, weight=UNFINISHED_WEIGHT, form="start"))

    def _name_clauses(self, drafts: list[_Draft], pieces: Sequence[Piece]) -> list[_Draft]:
        """The last two clauses of a plan for objects: the name that was typed, and the names that it nearly is."""
        first, letters = drafts[0], squeezed("".join(piece.text for piece in pieces))
        name, start = Variant((letters,), form="name"), Variant((letters,), weight=UNFINISHED_WEIGHT, form="name_start")
        if self.correct and len(drafts) == 1 and first.word:  # it may have been typed with none of its spaces
            first.variants += [name, replace(start, kind="split")] if self.completing and first.unfinished else [name]
        nearly = [name]
        if self.completing or (
            pieces[-1].open_ended and (drafts[1:] or not self._has(first.variants[0], first.fields))
        ):
            nearly.append(start)
        if self.correct and len(drafts) <= _NAME_WORDS and all(draft.word for draft in drafts):
            nearly += self._respelled_names(drafts, known_too=not self.dictionary.has(start, first.fields))
        weight = NAME_WEIGHT * min(len(pieces), _NAME_WORDS)
        role: Role = "may" if self.correct and first.role == "may" else "boost"
        # A name is no rarer than its words, or a far shop called just Pizza would beat every pizzeria nearby.
        phrase = tuple(word.whole for piece in pieces for word in split_words(piece.text))
        words = [] if self.completing else [Variant(phrase, weight=0)]
        return [
            _Draft("", [*words, name], role, first.fields, weight / 2),
            _Draft("", [*words, *nearly], "boost", first.fields, weight),
        ]

    def _respelled_names(self, drafts: list[_Draft], *, known_too: bool) -> Iterator[Variant]:
        """The whole names that differ from the query in one word. They only lift hits, so they dilute nothing."""
        words = [draft.word for draft in drafts]
        for n, draft in enumerate(drafts):
            others = [one for one in draft.variants if one.kind in ("typo", "alphabet", "layout", "split")]
            if known_too and words[1:] and not others and len(draft.word) >= ONE_TYPO_FROM and draft.word.isalpha():
                near = sorted(self.dictionary.near(draft.word, 1, start=False).keys() - {draft.word})
                others = [Variant((word,), "typo", _SLIP_WEIGHT) for word in near]
            for other in others:
                letters, unfinished = "".join([*words[:n], *other.words, *words[n + 1 :]]), self.completing
                name = Variant((letters,), other.kind, other.weight, "name_start" if unfinished else "name")
                if self.dictionary.has(name, draft.fields):
                    yield name

    def _spellers(self, draft: _Draft) -> list[Speller]:
        return [Speller(dictionary, draft.fields) for dictionary in self._dictionaries(draft.fields)]

    def _dictionaries(self, fields: Fields) -> list[Dictionary]:
        return [self.dictionary, self.mentions] if self.mentions and not fields else [self.dictionary]

    def _has(self, variant: Variant, fields: Fields) -> bool:
        return any(dictionary.has(variant, fields) for dictionary in self._dictionaries(fields))

    def _known(self, draft: _Draft) -> bool:
        return any(self._has(variant, draft.fields) for variant in draft.variants)

    def _begins_a_name(self, drafts: list[_Draft]) -> bool:
        start = Variant(("".join(draft.word for draft in drafts),), form="name_start")
        return len(drafts) > 1 and self.dictionary.has(start, drafts[0].fields)

    def _begins_a_word(self, draft: _Draft) -> bool:
        return self.dictionary.has(Variant((draft.word,), form="start"), draft.fields)


def _runs(words: list[Word]) -> Iterator[tuple[bool, list[Word]]]:
    """Each run of adjacent Chinese characters, and each other word alone."""

    def run_of(numbered: tuple[int, Word]) -> tuple[bool, int]:
        n, first = numbered[0], numbered[1].parts[0]
        return (True, first.start - n) if IS_HAN(first.text) else (False, n)

    for (chinese, _), run in groupby(enumerate(words), run_of):
        yield chinese, [word for _, word in run]


def _spellings(words: list[Word]) -> list[Variant]:
    """Words with each one joined, and with each in its parts. A sign, as in C++, is never left out."""
    parts = [(w.whole,) if w.whole[-1] in SIGNS else [part.text for part in w.parts] for w in words]
    spellings = [tuple([word.whole for word in words]), tuple([part for own in parts for part in own])]
    return [Variant(spelling) for spelling in dict.fromkeys(spellings)]


def _loose(word: Word, piece: Piece) -> list[_Draft]:
    """Hyphenated words, as in gluten-free, match each by itself. The parts of Wi-Fi or PayPal mean nothing alone."""
    parts = word.parts
    apart = all(a.end < b.start for a, b in pairwise(parts)) and word.whole.isalpha()
    if len(parts) > 1 and apart and all(len(part.text) > 2 for part in parts):
        whole = Variant((word.whole,))
        return [
            _Draft(piece.text[p.start : p.end], [Variant((p.text,)), whole], piece.role, piece.fields, word=p.text)
            for p in parts
        ]
    return [_Draft(piece.text[word.span], _spellings([word]), piece.role, piece.fields, word=word.whole)]


def _pairs(run: str) -> list[str]:
    return [a + b for a, b in pairwise(run)]

"""The first form of a plan's clauses: the words of a query as they were typed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from processors.text.analyzers.zh import segment
from processors.text.compounds import Word
from processors.text.letters import IS_HAN, SIGNS
from sinks.search.understanding.plan import Fields, Role, Variant
from sinks.search.understanding.syntax import Piece

_CHARACTER_WEIGHT, _PAIR_WEIGHT = 1.0, 0.5

SynonymsOf = Callable[[Sequence[str], Fields], list[Variant]]


@dataclass
class Draft:
    """A clause in the making."""

    typed: str
    variants: list[Variant]
    role: Role
    fields: Fields
    weight: float = 1.0
    word: str = ""  # folded and joined; empty where nothing may be added, as for a phrase
    unfinished: bool = False


def loose_words(words: list[Word], piece: Piece, synonyms_of: SynonymsOf) -> list[Draft]:
    """For a piece that is no phrase. Chinese gets its synonyms here, where its words are known."""
    drafts: list[Draft] = []
    for chinese, run in _runs(words):
        drafts += _chinese(run, piece, synonyms_of) if chinese else _loose(run[0], piece)
    return drafts


def _runs(words: list[Word]) -> Iterator[tuple[bool, list[Word]]]:
    """Each run of adjacent Chinese characters, and each other word alone."""

    def run_of(numbered: tuple[int, Word]) -> tuple[bool, int]:
        n, first = numbered[0], numbered[1].parts[0]
        return (True, first.start - n) if IS_HAN(first.text) else (False, n)

    for (chinese, _), run in groupby(enumerate(words), run_of):
        yield chinese, [word for _, word in run]


def spellings(words: list[Word]) -> list[Variant]:
    """Words with each one joined, and with each in its parts. A sign, as in C++, is never left out."""
    parts = [(w.whole,) if w.whole[-1] in SIGNS else [part.text for part in w.parts] for w in words]
    spellings = [tuple([word.whole for word in words]), tuple([part for own in parts for part in own])]
    return [Variant(spelling) for spelling in dict.fromkeys(spellings)]


def _loose(word: Word, piece: Piece) -> list[Draft]:
    """Hyphenated words, as in gluten-free, match each by itself. The parts of Wi-Fi or PayPal mean nothing alone."""
    parts = word.parts
    apart = all(a.end < b.start for a, b in pairwise(parts)) and word.whole.isalpha()
    if len(parts) > 1 and apart and all(len(part.text) > 2 for part in parts):
        whole = Variant((word.whole,))
        return [
            Draft(piece.text[p.start : p.end], [Variant((p.text,)), whole], piece.role, piece.fields, word=p.text)
            for p in parts
        ]
    return [Draft(piece.text[word.span], spellings([word]), piece.role, piece.fields, word=word.whole)]


def _pairs(run: str) -> list[str]:
    return [a + b for a, b in pairwise(run)]


def _chinese(characters: list[Word], piece: Piece, synonyms_of: SynonymsOf) -> Iterator[Draft]:
    """The segmented words of a run of Chinese match, and its characters and bigrams boost the score."""
    run, matching = "".join(word.whole for word in characters), dict[str, list[Variant]]()
    for word in segment(run):
        synonyms = synonyms_of(word, piece.fields)
        if len(word) > 2 and piece.role == "must":
            yield Draft(word, [Variant(tuple(word)), *synonyms], piece.role, piece.fields)
        else:
            matching |= dict.fromkeys(_pairs(word) or [word], synonyms)
    for parts, weight in ((list(run), _CHARACTER_WEIGHT), (_pairs(run), _PAIR_WEIGHT)):
        for part in parts:
            role = piece.role if part in matching else "boost"
            yield Draft(part, [Variant((part,)), *matching.get(part, ())], role, piece.fields, weight)

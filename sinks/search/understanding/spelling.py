"""What a word that was not found may have been meant to be."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from processors.text.compounds import split_words, unsigned
from processors.text.letters import SIGNS
from processors.text.scripts import sound_key
from processors.text.terms import MAX_WORD, terms_of
from sinks.search.understanding.plan import Dictionary, Fields, Variant

ONE_TYPO_FROM, TWO_TYPOS_FROM = 4, 8  # letters
MAX_SUGGESTIONS = 8
WEIGHTS = (0.8, 0.6, 0.4)
"""Of a correction, by its edits. Another layout takes none. Another alphabet and a missing space take one."""

_RAREST_SHARE = 0.9  # of that weight, for a correction that is far rarer than the most frequent
_LESS_LIKELY = 0.85  # for another first letter or alphabet
_QWERTY, _JCUKEN = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`{}:<>~", "йцукенгшщзхъфывапролджэячсмитьбюёхъжбюё"
_TO_JCUKEN, _TO_QWERTY = str.maketrans(_QWERTY, _JCUKEN), str.maketrans(_JCUKEN[:33], _QWERTY[:33])
_NO_VOWELS = str.maketrans("", "", "aeiou")


class Speller(NamedTuple):
    """Suggests only what the dictionary holds in these fields."""

    dictionary: Dictionary
    fields: Fields

    def corrections(self, word: str, *, typos: bool, start: bool = False) -> list[Variant]:
        """Those that take the fewest edits. With `start` the word is taken as the beginning of one in a name."""
        if word[-1] in SIGNS:
            return self._ranked([Variant((unsigned(word),), "symbol")], 0) if typos else []
        if not _correctable(word):
            return []
        most = (len(word) >= ONE_TYPO_FROM) + (len(word) >= TWO_TYPOS_FROM and not start) if typos else 0
        for edits in (1, 2):
            variants = list(self._splits(word, start)) if edits == 1 else []
            if edits <= most:
                variants += self._typos(word, edits, start)
            if edits == 1 or (most and not start):
                variants += self._transliterations(word, edits - 1, start)
            if found := self._ranked(variants, edits):
                return found
        return self._ranked(self._transliterations(word, 2, start), 2) if most and not start else []

    def transliterations(self, word: str) -> list[Variant]:
        """The same word in another alphabet."""
        return self._ranked(self._transliterations(word, 0, False), 1) if _correctable(word) else []

    def other_layout(self, typed: str, *, start: bool) -> list[Variant]:
        """The word that the same keys give on the Russian keyboard, or on the English one."""
        for keys in dict.fromkeys([typed.lower(), typed.lower().rstrip(",.;:")]):  # these keys are letters too
            words = split_words(keys.translate(_TO_JCUKEN if keys.isascii() else _TO_QWERTY))
            if len(words) != 1 or not (word := words[0].whole).isalpha() or word.isascii() == keys.isascii():
                continue
            if len(word) < 3 and not terms_of(word, 0).common and not (start and len(word) == 2):
                continue
            whole = self._ranked([Variant((word,), "layout")], 0)
            if whole and word in self.dictionary.near(word, 0, start=False):  # random letters often have a known stem
                return whole
            if start and (found := self._ranked([Variant((word,), "layout", form="start")], 0)):
                return found
        return []

    def _splits(self, word: str, start: bool) -> Iterator[Variant]:
        for cut in range(2, len(word) - (not start)):
            yield Variant((word[:cut], word[cut:]), "split", form="start" if start else "words")

    def _typos(self, word: str, edits: int, start: bool) -> Iterator[Variant]:
        for other, distance in self.dictionary.near(word, edits, start=start).items():
            if distance == edits:
                weight = 1 if other[0] == word[0] else _LESS_LIKELY
                yield Variant((other,), "typo", weight, "start" if start else "words")

    def _transliterations(self, word: str, edits: int, start: bool) -> list[Variant]:
        """Transcriptions differ most in their vowels, so two edits must leave the consonants as they are."""
        consonants = sound_key(word).translate(_NO_VOWELS)
        return [
            Variant((other,), "alphabet", _LESS_LIKELY)
            for other, distance in self.dictionary.sounding(word, edits, start=start).items()
            if distance == edits
            if edits < 2 or (len(consonants) > 1 and sound_key(other).translate(_NO_VOWELS) == consonants)
        ]

    def _ranked(self, variants: list[Variant], edits: int) -> list[Variant]:
        """The most frequent, with their weights. Of the forms of one word, the shortest stands for all."""
        distinct: dict[object, Variant] = {}
        for one in sorted(variants, key=lambda one: (len(one.text), one.text)):
            distinct.setdefault(one.words if one.form == "start" else tuple(terms_of(w, 0) for w in one.words), one)
        counted = [(count, one) for one in distinct.values() if (count := self.dictionary.count(one, self.fields))]
        counted.sort(key=lambda pair: -pair[0])
        weighted = []
        for count, one in counted[:MAX_SUGGESTIONS]:
            share = _RAREST_SHARE + (1 - _RAREST_SHARE) * count / counted[0][0]
            weighted.append(replace(one, weight=one.weight * WEIGHTS[edits] * share))
        return sorted(weighted, key=lambda one: -one.weight)


def _correctable(word: str) -> bool:
    return word.isalpha() and 3 <= len(word) <= MAX_WORD

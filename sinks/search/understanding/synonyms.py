"""Words and phrases that find each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from processors.text.compounds import split_words
from processors.text.letters import compose
from processors.text.terms import terms_of

Words = tuple[str, ...]


class Synonyms:
    """Entries are compared by their stems, as a text of no declared language gives them."""

    def __init__(self, groups: Iterable[list[str]]) -> None:
        others: dict[tuple[int, ...], dict[Words, None]] = defaultdict(dict)
        for group in groups:
            entries = [words for text in group if (words := tuple(w.whole for w in split_words(compose(text))))]
            for entry in entries:
                others[_stems(entry)] |= dict.fromkeys(other for other in entries if _stems(other) != _stems(entry))
        self._others = {stems: list(own) for stems, own in others.items()}
        self._longest: dict[int, int] = {}
        for stems in self._others:
            self._longest[stems[0]] = max(len(stems), self._longest.get(stems[0], 0))

    def of(self, words: Sequence[str]) -> list[Words]:
        return self._others.get(_stems(words), [])

    def longest_from(self, word: str) -> int:
        """The most words in an entry that starts with this one."""
        return self._longest.get(terms_of(word, 0).stem, 0)


def _stems(words: Sequence[str]) -> tuple[int, ...]:
    return tuple([terms_of(word, 0).stem for word in words])

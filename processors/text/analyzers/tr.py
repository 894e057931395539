"""Turkish, by stripping suffixes. Snowball's stemmer needs the marks that people leave out when they type."""

import re

from processors.text.analyzers._analyzer import Analyzer, word_list

_SUFFIXES = frozenset(word_list("tr.suffixes.txt"))
_LONGEST = max(map(len, _SUFFIXES))
_VOICELESS = {"b": "p", "d": "t", "g": "k"}  # kitabı is a form of kitap, and yemeği of yemek


def _stem(word: str) -> str:
    while size := next((n for n in range(_LONGEST, 0, -1) if _may_lose(word, n)), 0):
        word = word[:-size]
    return word[:-1] + _VOICELESS.get(word[-1], word[-1])


def _may_lose(word: str, letters: int) -> bool:
    """The shorter an ending, the likelier it is part of the root, so the more must be left."""
    return len(word) - letters >= (2 if word[-3:] in ("ler", "lar") and letters == 3 else 3) and (
        word[-letters:] in _SUFFIXES
    )


ANALYZER = Analyzer(
    "tr",
    re.compile("[a-z]"),
    _stem,
    frozenset(word_list("tr.common.txt")),
    telltale=re.compile("[ğışĞİŞ]"),
    prefix_letters=5,
    prefix_share=0.5,
)

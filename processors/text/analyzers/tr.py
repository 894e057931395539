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
    """Three letters must be left, or two before the plural, which is seldom part of a root."""
    rest, suffix = word[:-letters], word[-letters:]
    if suffix not in _SUFFIXES or len(rest) < (2 if suffix in ("ler", "lar") else 3):
        return False
    if suffix in ("n", "s", "y"):  # these join vowels, and odası cannot be told from servisi, so both lose them
        return rest[-1] in "aeiou"
    if suffix in ("la", "le", "li", "lu"):  # oteli is otel-i
        return rest[-1] not in "aeiou"
    return suffix[0] != "t" or rest[-1] in "cfhkpst"  # fiyatı is fiyat-ı, since -tı follows no vowel


ANALYZER = Analyzer(
    "tr",
    re.compile("[a-z]"),
    _stem,
    frozenset(word_list("tr.common.txt")),
    telltale=re.compile("[ğışĞİŞ]"),
    prefix_letters=5,
    prefix_share=0.5,
)

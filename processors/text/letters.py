"""Folding characters for search, and finding the runs of them that are analysed as a unit."""

import re
import unicodedata

from processors.text.scripts import SIMPLIFIED
from processors.text.words import HAN

ACCENT = "\u0301"  # stands for every loose accent, which neither ends a word nor counts in it
JOINERS, SIGNS = "'-.&*", "+#"
EMOJI = "\u231a-\u23ff\u2600-\u2775\u2794-\u27bf\u2b05-\u2b55\U0001f000-\U0001f0ff\U0001f300-\U0001faff"
FLAG_LETTERS = "\U0001f1e6-\U0001f1ff"  # two of them make a country's flag

IS_HAN, IS_EMOJI = re.compile(f"[{HAN}]").match, re.compile(f"[{EMOJI}]").match

_NO_LETTER = f" {re.escape(JOINERS + SIGNS)}{HAN}{EMOJI}"
CHUNK = re.compile(
    f"[{HAN}{EMOJI}]|[^{_NO_LETTER}{ACCENT}](?:[^{_NO_LETTER}]|[{SIGNS}]|[{re.escape(JOINERS)}](?=[^{_NO_LETTER}]))*"
)
"""In folded text: one Chinese character, one emoji, or letters and digits with the punctuation that may join them."""

LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ĳ": "ij", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl"}

_SAME = dict.fromkeys("’‘ʼʻ´`′‛＇", "'") | dict.fromkeys("‐‑", "-") | {"×": "x", "\xad": ACCENT}
_STROKED = str.maketrans("ıёøłđðς", "iеolddσ")
_WRITTEN_OUT = str.maketrans(LIGATURES | dict.fromkeys(ACCENT + JOINERS, ""))
_NEEDS_WRITING_OUT = re.compile(f"[{re.escape(''.join(map(chr, _WRITTEN_OUT)))}]").search
_IS_FLAG_LETTER = re.compile(f"[{FLAG_LETTERS}]").match
_IS_EMOJI_MODIFIER = re.compile("[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]").match


def _fold(letter: str) -> str:
    if letter in _SAME:
        return _SAME[letter]
    if "\u0300" <= letter < "\u0370":
        return ACCENT
    if _IS_EMOJI_MODIFIER(letter):
        return " "
    if IS_EMOJI(letter) or _IS_FLAG_LETTER(letter):
        return letter
    base, *marks = list(unicodedata.normalize("NFKD", letter))
    if not (letter.isalnum() or unicodedata.category(letter) in ("Mn", "Mc")):
        return base if base in JOINERS + SIGNS and not marks else " "
    greek = "\u0370" <= base < "\u0400"
    plain = (not marks or base.isascii() or greek) and base.isalnum() and all(map(unicodedata.combining, marks))
    return (base if plain else letter).lower()[0].translate(_STROKED).translate(SIMPLIFIED)


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _fold(chr(code))
        return self[code]


LETTERS = _Letters()
"""A str.translate table that folds case, marks and scripts, and turns separators into spaces. It keeps offsets."""


def compose(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def written_out(folded: str) -> str:
    """Folded text as one word: ligatures are written out, and accents and joining punctuation are left out."""
    return folded.translate(_WRITTEN_OUT) if _NEEDS_WRITING_OUT(folded) else folded


def squeezed(text: str) -> str:
    """The letters and digits of a text, folded, with nothing between them."""
    return written_out(compose(text).translate(LETTERS)).replace(" ", "")

"""The terms under which a word is indexed and searched. A term is known by a 64-bit hash."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from processors.discovery import modules
from processors.text.analyzers._analyzer import Analyzer
from processors.text.words import HAN

ANALYSIS = 1
"""Raise this when a word's terms change, and every index is built anew."""

ANALYZERS: list[Analyzer] = [module.ANALYZER for module in modules("processors.text.analyzers").values()]
LANGUAGE_ANALYZERS = [analyzer for analyzer in ANALYZERS if analyzer.telltale]
"""Those of languages that share a script with another, as Turkish does with English, and so are chosen text by text.

A text's analyzer id is a position in this list, counted from 1, or 0 if each word's script alone picks its analyzer.
"""

MAX_WORD = 64
ACCENT = "\u0301"  # stands for every loose accent, which neither ends a word nor counts in it
IS_HAN = re.compile(f"[{HAN}]").match
_WORD = re.compile(f"[{HAN}]|[^ {HAN}{ACCENT}][^ {HAN}]*")
next_word = _WORD.search
_BY_SCRIPT = [analyzer for analyzer in ANALYZERS if not analyzer.telltale]
_ANALYZER_IDS = {analyzer.language: n for n, analyzer in enumerate(LANGUAGE_ANALYZERS, 1)}


class Terms(NamedTuple):
    stem: int
    prefix: int  # 0 in a language that has none
    prefix_share: float
    common: bool


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if 0x300 <= code < 0x370 or letter == "\xad":
            folded = ACCENT
        elif not (letter.isalnum() or unicodedata.category(letter) in ("Mn", "Mc")):
            folded = " "
        else:
            base, *marks = list(unicodedata.normalize("NFKD", letter))
            plain = (not marks or base.isascii()) and base.isalnum() and all(map(unicodedata.combining, marks))
            folded = (base if plain else letter).lower()[0].replace("ı", "i").replace("ё", "е")
        self[code] = folded
        return folded


LETTERS = _Letters()
"""A str.translate table that folds letters and digits, and turns the rest into spaces. It keeps offsets."""


def compose(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def spans(folded: str) -> Iterator[tuple[str, int, int]]:
    """Each word of a text that LETTERS translated, with its start and end. A Chinese character stands alone."""
    for found in _WORD.finditer(folded):
        yield found[0].replace(ACCENT, ""), *found.span()


def folded_words(text: str) -> list[str]:
    if text.isascii():
        return text.translate(LETTERS).split()
    return [word.replace(ACCENT, "") for word in _WORD.findall(compose(text).translate(LETTERS))]


def keyword(value: object) -> str:
    """The form in which filters compare values: case, marks and spacing do not count."""
    text = str(value)
    if not text.isascii():
        text = "".join(letter if LETTERS[ord(letter)] == " " else LETTERS[ord(letter)] for letter in compose(text))
    return " ".join(text.lower().split())


def analyzer_id_of(language: str | None, text: str) -> int:
    """A text's analyzer id, from its declared language or else from a language's telltale letters."""
    if language and (declared := _ANALYZER_IDS.get(language[:2].lower())):
        return declared
    if not text.isascii():
        for analyzer_id, analyzer in enumerate(LANGUAGE_ANALYZERS, 1):
            # One borrowed name does not make a long text Turkish.
            if analyzer.telltale and len(analyzer.telltale.findall(text, 0, 2000)) * 200 >= min(len(text), 2000):
                return analyzer_id
    return 0


def analyze(word: str, analyzer_id: int) -> Terms:
    word = word[:MAX_WORD]
    for analyzer in [LANGUAGE_ANALYZERS[analyzer_id - 1], *_BY_SCRIPT] if analyzer_id else _BY_SCRIPT:
        if analyzer.script.match(word):
            name, letters = analyzer.language, analyzer.prefix_letters
            prefix = term_id(f"{name}*{word[:letters]}") if letters else 0
            return Terms(
                term_id(f"{name} {analyzer.stem(word)}"), prefix, analyzer.prefix_share, word in analyzer.common
            )
    return Terms(term_id(word), 0, 0, False)


terms_of = lru_cache(maxsize=50_000)(analyze)


def term_id(text: str) -> int:
    """A term's hash. It is positive, so that it sorts the same as a signed and as an unsigned number."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace")) >> 1 or 1

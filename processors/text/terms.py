"""The terms under which a word is indexed and searched. A term is known by a 64-bit hash."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from processors.discovery import modules
from processors.text.analyzers import _snowball
from processors.text.analyzers._analyzer import Analyzer
from processors.text.language import language_code
from processors.text.letters import LETTERS, LIGATURES, compose

ANALYSIS = 2
"""Raise this when a word's terms change, and every index is built anew."""

_MODULES: dict[str, Analyzer] = {m.ANALYZER.language: m.ANALYZER for m in modules("processors.text.analyzers").values()}
_BY_SCRIPT = [analyzer for analyzer in _MODULES.values() if not analyzer.telltale]
_BY_LETTERS = [analyzer for analyzer in _MODULES.values() if analyzer.telltale]

LANGUAGE_ANALYZERS = _BY_LETTERS + [analyzer for analyzer in _snowball.ANALYZERS if analyzer.language not in _MODULES]
"""Those of languages that share a script with another, as Turkish does with English, and so are chosen text by text.

A text's analyzer id is a position in this list, counted from 1, or 0 if each word's script alone picks its analyzer.
"""

MAX_WORD, MAX_COMPLETED = 64, 24
_ANALYZER_IDS = {analyzer.language: n for n, analyzer in enumerate(LANGUAGE_ANALYZERS, 1)}
_ANALYZER_IDS |= {code: _ANALYZER_IDS[same] for code, same in _snowball.SAME_LANGUAGE.items() if same in _ANALYZER_IDS}


class Terms(NamedTuple):
    stem: int
    prefix: int  # 0 in a language that has none
    prefix_share: float
    common: bool


class _KeywordLetters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = LETTERS[code]
        self[code] = chr(code) if folded == " " else LIGATURES.get(folded, folded)
        return self[code]


_KEYWORD_LETTERS = _KeywordLetters()


def keyword(value: object) -> str:
    """The form in which filters compare values: case, marks and spacing do not count."""
    text = str(value)
    if not text.isascii():
        text = compose(text).translate(_KEYWORD_LETTERS)
    return " ".join(text.lower().split())


def analyzer_id_of(language: str | None, text: str) -> int:
    """A text's analyzer id, from its language or else from a language's telltale letters."""
    if language and (declared := _ANALYZER_IDS.get(language_code(language))):
        return declared
    if not text.isascii():
        for analyzer_id, analyzer in enumerate(_BY_LETTERS, 1):
            # One borrowed name does not make a long text Turkish.
            if analyzer.telltale and len(analyzer.telltale.findall(text, 0, 2000)) * 200 >= min(len(text), 2000):
                return analyzer_id
    return 0


def language_of_country(country: str | None) -> str | None:
    """The language with telltale letters that has a country's code, as Turkish has Turkey's."""
    return next((a.language for a in _BY_LETTERS if a.language.upper() == country), None)


def analyze(word: str, analyzer_id: int) -> Terms:
    word = word[:MAX_WORD]
    if not (analyzer := _analyzer_of(word[:1], analyzer_id)):
        return Terms(term_id(word), 0, 0, False)
    name, letters = analyzer.language, analyzer.prefix_letters
    prefix = term_id(f"{name}*{word[:letters]}") if letters else 0
    return Terms(term_id(f"{name} {analyzer.stem(word)}"), prefix, analyzer.prefix_share, word in analyzer.common)


def analyze_all(words: Sequence[str], analyzer_id: int) -> NDArray[np.int64]:
    """The stems and the prefixes that analyze() gives, as two rows. It is several times faster."""
    found, places = np.zeros((2, len(words)), np.int64), defaultdict[Analyzer | None, list[int]](list)
    by_letter = {letter: places[_analyzer_of(letter, analyzer_id)] for letter in {word[0] for word in words}}
    for n, word in enumerate(words):
        by_letter[word[0]].append(n)
    for analyzer, own in places.items():
        texts = [words[n][:MAX_WORD] for n in own]
        if analyzer and (letters := analyzer.prefix_letters):
            found[1, own] = term_ids([f"{analyzer.language}*{word[:letters]}" for word in texts])
        found[0, own] = term_ids(map(f"{analyzer.language} ".__add__, map(analyzer.stem, texts)) if analyzer else texts)
    return found


def _analyzer_of(letter: str, analyzer_id: int) -> Analyzer | None:
    for analyzer in [LANGUAGE_ANALYZERS[analyzer_id - 1], *_BY_SCRIPT] if analyzer_id else _BY_SCRIPT:
        if analyzer.script.match(letter):
            return analyzer
    return None


terms_of = lru_cache(maxsize=50_000)(analyze)


def completion_term(typed: str) -> int:
    """The term of every word in a name that starts with these letters: an edge n-gram."""
    return term_id(f"^{typed[:MAX_COMPLETED]}")


def name_term(letters: str, *, start: bool = False) -> int:
    """The term of a whole name, from its letters and digits. With `start`, of all names that begin so."""
    return term_id(f"=^{letters[:MAX_COMPLETED]}" if start else f"={letters}")


def name_texts(letters: str) -> list[str]:
    """The texts of all the name_term()s that find a name."""
    _, *starts = accumulate(letters[:MAX_COMPLETED], initial="=^")
    return [*starts, f"={letters}"]


def term_id(text: str) -> int:
    """A term's hash. It is positive, so that it sorts the same as a signed and as an unsigned number."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace")) >> 1 or 1


def term_ids(texts: Iterable[str]) -> NDArray[np.int64]:
    """term_id() for many at once."""
    hashes = np.fromiter(map(xxh3_64_intdigest, [text.encode("utf-8", "replace") for text in texts]), np.uint64)
    ids: NDArray[np.int64] = np.maximum(hashes >> 1, 1).astype(np.int64)
    return ids

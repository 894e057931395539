"""What a language tells the index about its words."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import Stemmer


@dataclass(frozen=True, eq=False)
class Analyzer:
    """A language's stemmer and stop words. Its input is folded: lower case, and without diacritics if it is Latin."""

    language: str
    script: re.Pattern[str]  # matches the first letter of the words that may be this language's
    stem: Callable[[str], str]
    common: frozenset[str] = frozenset()  # stop words, which get a low weight in a query
    # A language that shares its script with another applies only to texts that declare it or have these letters.
    telltale: re.Pattern[str] | None = None
    # A word's prefix is indexed too, to make up for the stemmer's misses. It boosts a hit but never makes one.
    prefix_letters: int = 0
    prefix_share: float = 0


def word_list(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text("utf-8").split()


def snowball(algorithm: str) -> Callable[[str], str]:
    own = threading.local()  # a stemmer must not be shared between threads

    def stem(word: str) -> str:
        try:
            stemmed: str = own.stem(word)
        except AttributeError:
            own.stem = Stemmer.Stemmer(algorithm, 0).stemWord
            stemmed = own.stem(word)
        return stemmed

    return stem

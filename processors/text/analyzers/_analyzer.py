"""What a language tells the index about its words."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import Stemmer


@dataclass(frozen=True, eq=False)
class Analyzer:
    """Every word that it is given is folded: in lower case, and without marks if it is Latin."""

    language: str
    script: re.Pattern[str]  # matches the words that may be this language's
    stem: Callable[[str], str]
    common: frozenset[str] = frozenset()  # words that say little in a query
    # A language that shares its script with another reads only texts that declare it or hold one of these letters.
    telltale: re.Pattern[str] | None = None
    # A word's first letters make up for a stemmer's misses. They raise a hit's score, and never make a hit.
    prefix_letters: int = 0
    prefix_share: float = 0


def word_list(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text("utf-8").split()


def snowball(algorithm: str) -> Callable[[str], str]:
    own = threading.local()  # a stemmer must not be shared between threads

    def stem(word: str) -> str:
        if not hasattr(own, "stemmer"):
            own.stemmer = Stemmer.Stemmer(algorithm, 0)
        return str(own.stemmer.stemWord(word))

    return stem

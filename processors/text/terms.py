"""The terms under which a text is indexed and searched."""

from functools import lru_cache

import Stemmer

from processors.text.words import words


def terms(text: str) -> list[str]:
    return [_stem(word) for word in words(text)]


@lru_cache(maxsize=200_000)
def _stem(word: str) -> str:
    language = "english" if word.isascii() else "russian" if "а" <= word[0] <= "я" else "turkish"
    return str(Stemmer.Stemmer(language, 0).stemWord(word))  # a stemmer must not be shared between threads

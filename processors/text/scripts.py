"""One form for text that is written in two scripts. Matching, search and the detection of copies all use it."""

import re
from functools import cache, lru_cache

from anyascii import anyascii
from opencc import OpenCC

from processors.text.words import HAN

_HAS_HAN = re.compile(f"[{HAN}]").search

# Spellings that the systems of romanisation, and English, use for one sound. The longest match is taken.
_SOUNDS = {
    "shch": "sh", "sch": "sh", "sh": "sh", "tch": "ch", "ch": "ch", "dzh": "j", "zh": "j", "dj": "j",
    "kh": "h", "ph": "f", "th": "t", "ck": "k", "qu": "kv", "q": "k", "x": "ks", "w": "v",
    "tz": "s", "ts": "s", "zz": "s", "ce": "se", "ci": "si", "cy": "si", "c": "k",
    "ee": "i", "oo": "u", "ou": "u", "ye": "e", "y": "i", "'": "",
}  # fmt: skip
_SOUND = re.compile(f"({'|'.join(sorted(_SOUNDS, key=len, reverse=True))})")
_DOUBLED = re.compile(r"([a-z])(?=\1)")


@cache
def _to_simplified() -> OpenCC:
    return OpenCC("t2s")


class _Simplified(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        converted = _to_simplified().convert(letter) if _HAS_HAN(letter) else letter
        self[code] = converted if _HAS_HAN(converted) and len(converted) == 1 else letter
        return self[code]


SIMPLIFIED = _Simplified()
"""A str.translate table from traditional to simplified Chinese. It goes by characters, and so keeps offsets."""


def simplified(text: str) -> str:
    return text.translate(SIMPLIFIED) if not text.isascii() and _HAS_HAN(text) else text


class _Romanized(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = SIMPLIFIED[code] if _HAS_HAN(chr(code)) else anyascii(chr(code)).lower()
        return self[code]


_ROMANIZED = _Romanized()


def romanized(text: str) -> str:
    """The text in lower-case ASCII, except for Chinese characters, which are simplified."""
    return text.lower() if text.isascii() else text.translate(_ROMANIZED)


@lru_cache(maxsize=50_000)
def sound_key(word: str) -> str:
    """A key that a word shares with its spellings in other alphabets, as "Wai" does with "Вай" and "Vay"."""
    pieces = _SOUND.split(romanized(word))
    pieces[1::2] = map(_SOUNDS.__getitem__, pieces[1::2])
    return _DOUBLED.sub("", "".join(pieces))


def sound_keys(words: list[str]) -> list[str]:
    """sound_key() for many words at once, which is several times faster."""
    return sound_key.__wrapped__("\n".join(words)).split("\n") if words else []

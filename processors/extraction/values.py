"""Ratings and text as sites write them."""

import html
import re
import unicodedata
from contextlib import suppress

from processors.extraction.vocabulary import VOCABULARY

_NUMBER = r"(?:\d{1,4}(?:[.,]\d+)?|(?<![\w.])\.\d+)"
_FRACTION = re.compile(rf"({_NUMBER})\s*(?:[^\W\d]+\s*)?(?:/|out of|of|из|von|sur)\s*({_NUMBER})", re.IGNORECASE)
_TURKISH_FRACTION = re.compile(rf"({_NUMBER})\s*(?:\w+\s+)?üzerinden\s*({_NUMBER})")
_RATING = re.compile(rf"(%)?(-?{_NUMBER})\s*(%)?")
_SPELT = {word: float(n) for n, word in enumerate(VOCABULARY["ratings"]["numbers"].split())}
_TAG = re.compile(r"</?(?:a|b|i|u|p|br|em|strong|span|div|ul|ol|li|h\d|img|font|blockquote)(?:\s[^<>]*)?/?>", re.I)
_NOT_LETTERS = re.compile(r"[\W_]+")
_ASCII_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())


def letters(text: str) -> str:
    """A text without case, spacing and punctuation, which differ between two markups of one review."""
    if text.isascii():
        return text.encode().lower().translate(None, _ASCII_NOT_LETTERS).decode()
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())


def clean(text: str) -> str:
    """Text from JSON or an attribute, which often still holds entities and tags."""
    if "&" in text:
        with suppress(ValueError):  # a character reference of thousands of digits
            text = html.unescape(html.unescape(text))
    return " ".join(_TAG.sub(" ", text).replace("\0", "").encode(errors="replace").decode().split())


def parse_rating(text: str | None) -> tuple[float | None, float | None]:
    """A rating, and the top of its scale if the text gives one."""
    text = (text or "")[:200]
    if match := _TURKISH_FRACTION.search(text):
        return _number(match[2]), _number(match[1])
    if match := _FRACTION.search(text):
        return _number(match[1]), _number(match[2])
    if match := _RATING.search(text):
        return _number(match[2]), 100.0 if match[1] or match[3] else None
    if full := text.count("★") + text.count("⭐"):
        return full + text.count("½") / 2, float(full + text.count("☆")) if "☆" in text else None
    return next((_SPELT[word] for word in re.findall("[a-z]+", text.lower()) if word in _SPELT), None), None


def _number(text: str) -> float:
    return float(text.replace(",", "."))

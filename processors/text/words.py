"""Splitting text into comparable words."""

import re
import unicodedata

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_COMMON_FORMS = [(mark, unicodedata.normalize("NFKC", mark)) for mark in "，！？：；（）～…\xa0\u3000"]
"""Nearly every Chinese text has one of these. Without them most texts are normal already, which is quick to tell."""


def fold(text: str) -> str:
    """Lower case, with one form for full-width letters, for ё and е, and for the four Turkish i's."""
    if text.isascii():
        return text.lower()
    if not unicodedata.is_normalized("NFKC", text):
        for wide, narrow in _COMMON_FORMS:
            text = text.replace(wide, narrow)
    return unicodedata.normalize("NFKC", text).replace("İ", "i").casefold().replace("ı", "i").replace("ё", "е")


def words(text: str) -> list[str]:
    """Folded words; each Chinese character stands alone."""
    return _WORD.findall(fold(text))

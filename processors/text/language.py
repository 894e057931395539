"""Telling the four languages apart by their letters."""

import re

from processors.text.words import HAN

_SCRIPTS = {"zh": re.compile(f"[{HAN}]"), "ru": re.compile("[а-яёА-ЯЁ]"), "en": re.compile("[a-zA-Z]{2}")}
_TURKISH = re.compile("[ğışĞİŞ]")


def detect_language(text: str) -> str | None:
    sample = text[:500]
    count, language = max((len(letters.findall(sample)), language) for language, letters in _SCRIPTS.items())
    if not count:
        return None
    return "tr" if language == "en" and _TURKISH.search(sample) else language

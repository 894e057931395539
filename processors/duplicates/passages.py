"""The passages that two texts have in common, as the first of them words them."""

import re

from processors.duplicates.wording import respell_text
from processors.text.words import HAN

_SHINGLE_WORDS = 3
_WORD = re.compile(rf"([{HAN}])|[^\W_{HAN}]+")


def common_passages(text: str, other: str, limit: int = 20) -> list[tuple[int, int]]:
    """Start and end of the longest passages, in characters and in the order of the text."""
    theirs = {shingle for shingle, _, _ in _shingles(other)}
    spans: list[tuple[int, int]] = []
    for shingle, start, end in _shingles(text):
        if shingle in theirs:
            spans.append((spans.pop()[0], end) if spans and start < spans[-1][1] else (start, end))
    return sorted(sorted(spans, key=lambda span: span[0] - span[1])[:limit])


def _shingles(text: str) -> list[tuple[tuple[str, ...], int, int]]:
    found = list(_WORD.finditer(text))
    folded, shingles = [respell_text(word[0]) for word in found], []
    for first, word in enumerate(found):
        weight, past = 0, first
        while weight < 2 * _SHINGLE_WORDS and past < len(found):
            weight, past = weight + (1 if found[past][1] else 2), past + 1
        if weight >= 2 * _SHINGLE_WORDS:
            shingles.append((tuple(folded[first:past]), word.start(), found[past - 1].end()))
    return shingles

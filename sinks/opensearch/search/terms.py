"""Molva's terms as text for OpenSearch, which only splits that text and so has no say in what a word is.

A term is its 64-bit hash in eleven characters. A space leads to the next position, and a bar to another term at the
same one. No character that a user typed is ever part of a query.
"""

import string
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from processors.text.tokens import Array, Tokens

SAME_POSITION, NEXT_POSITION, NEXT_VALUE = "|", " ", "\n"

_DIGITS = string.digits + string.ascii_letters + "-_"
_CODES, _SHIFTS = np.frombuffer(_DIGITS.encode(), np.uint8), range(60, -1, -6)
_WIDTH = len(_SHIFTS) + 1  # with the separator in front
_SEPARATORS = np.frombuffer((SAME_POSITION + NEXT_POSITION + NEXT_VALUE).encode(), np.uint8)


def term_text(term: int) -> str:
    return "".join([_DIGITS[term >> shift & 63] for shift in _SHIFTS])


def term_texts(terms: Array) -> list[str]:
    return _cells(terms).tobytes().decode().split()


def token_texts(tokens: Tokens) -> list[str]:
    """One for each text of a batch. NEXT_VALUE stands where no phrase may pass."""
    cells = _cells(tokens.terms).take(tokens.entries, axis=0)
    cells[:, 0] = _SEPARATORS.take(np.diff(tokens.positions, prepend=0), mode="clip")
    text, ends = cells.tobytes().decode(), (np.cumsum(tokens.counts) * _WIDTH).tolist()
    return [text[start + 1 : end] for start, end in pairwise([0, *ends])]


def occurrences(text: str, terms: Sequence[int]) -> int:
    """How often one of those texts holds a term or a phrase."""
    wanted, found = list(map(term_text, terms)), 0
    for value in text.split(NEXT_VALUE):
        positions = value.split(NEXT_POSITION)
        starts = range(len(positions) - len(wanted) + 1)
        found += sum(all(one in positions[start + n] for n, one in enumerate(wanted)) for start in starts)
    return found


def _cells(terms: Array) -> Array:
    cells = np.full((len(terms), _WIDTH), ord(NEXT_POSITION), np.uint8)
    cells[:, 1:] = _CODES.take(terms[:, None] >> np.array(_SHIFTS) & 63)
    return cells

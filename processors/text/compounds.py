"""Words as people write them: Wi-Fi, U.S.A., AirFryer, KX-2000BT, Wendy's and C++.

A word is indexed as its parts, at consecutive positions, and also joined, at the position of its first part. The index,
queries and highlights all split text here.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from processors.text.letters import CHUNK, FLAG_LETTERS, IS_HAN, LETTERS, SIGNS, written_out

MAX_PARTS = 8
"""A word with more is not joined. A run of letters and digits with more, such as a hash, is not split."""

_CAMEL_LETTERS = 3  # on either side of a capital, so that iPhone and McDonald stay whole
_CLITICS = {"ll", "re", "ve", "d", "m"}  # not joined, since "we'll" is not "well"

_LETTER = rf"[^\d'\-.&*+#{FLAG_LETTERS}]"
_INITIAL = rf"(?<!{_LETTER}){_LETTER}"
_WORD = re.compile(
    rf"""[{FLAG_LETTERS}]{{1,2}} | (?P<body>(?:
            {_INITIAL}\.(?={_LETTER}(?!{_LETTER}))   # a dot joins only initials
          | {_LETTER} | \d | (?<=\d)\*(?=\d)
          | (?<={_LETTER})['&-] | (?<=\d)['&-](?={_LETTER})   # 10-15 is two numbers
        )+) (?P<sign>\+\+ | \+(?!{_LETTER}) | (?<={_INITIAL})\#(?!\d))?""",
    re.VERBOSE,
)
_PIECE = re.compile(r"[^-.&*]+|\*")
_RUN = re.compile(r"\d+|\D+")
_TIMES = re.compile(r"(?<!\D)[х*](?!\D)")  # the Cyrillic х, between digits or alone


class Token(NamedTuple):
    text: str  # folded
    position: int  # within its word
    start: int
    end: int


class Word(NamedTuple):
    parts: list[Token]
    joins: list[Token]  # first the whole word, unless that is its only part

    @property
    def whole(self) -> str:
        return (self.joins or self.parts)[0].text

    @property
    def span(self) -> slice:
        return slice(min(t.start for t in self.parts + self.joins), max(t.end for t in self.parts + self.joins))


def split_words(text: str) -> list[Word]:
    """The words of a composed text. A Chinese character and an emoji are each a word."""
    folded = text.translate(LETTERS)
    return [word for chunk in CHUNK.finditer(folded) for word in split_chunk(text, folded, *chunk.span())]


def split_chunk(text: str, folded: str, start: int, end: int) -> list[Word]:
    """The words of one match of CHUNK. `text` is needed for its capitals."""
    if _is_plain(text[start:end], letters := folded[start:end]):
        return [Word([Token(written_out(letters), 0, start, end)], [])]
    words = (_word(text[start:end], letters, found, start) for found in _WORD.finditer(letters))
    return [word for word in words if word.parts]


def _is_plain(written: str, folded: str) -> bool:
    """Whether a chunk is surely one word of one part, as most are."""
    if len(folded) == 1 and IS_HAN(folded):
        return True
    return (folded.isalpha() and (written[1:].islower() or written.isupper()) and len(folded) > 1) or folded.isdecimal()


def _word(written: str, folded: str, found: re.Match[str], offset: int) -> Word:
    start, end = found.span("body" if found["body"] else 0)
    times = "х" in folded or "*" in folded

    def token(position: int, first: int, last: int) -> Token:
        letters = _TIMES.sub("x", folded[first:last]) if times else folded[first:last]
        return Token(written_out(letters), position, offset + first, offset + last)

    parts, joins = list[Token](), list[Token]()
    for piece in _PIECE.finditer(folded, start, end):
        first, last = piece.span()
        for span in (
            [(first, last)] if _is_plain(written[first:last], piece[0]) else _spans(written, folded, first, last)
        ):
            if (part := token(len(parts), *span)).text:
                parts.append(part)
    if not parts or len(parts) > MAX_PARTS:
        return Word(parts, joins)
    whole = token(0, start, end)
    if found["sign"]:
        joins.append(Token(whole.text + found["sign"], 0, whole.start, offset + found.end()))
    if whole.text != parts[0].text and folded[start:end].partition("'")[2] not in _CLITICS:
        joins.append(whole)
    if len(parts) > 2:  # so that wifi finds Wi-Fi-enabled
        pairs = (Token(a.text + b.text, a.position, a.start, b.end) for a, b in pairwise(parts))
        joins += [pair for pair in pairs if pair.text.isalpha() and len(pair.text) > 3]
    return Word(parts, joins)


def _spans(written: str, folded: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The parts of a piece that has no joiner but apostrophes."""
    for first, last in _without_affixes(folded, start, end):
        cuts = [first]
        for run in _RUN.finditer(folded, first, last):
            for at in range(run.start() + _CAMEL_LETTERS, run.end() - _CAMEL_LETTERS + 1):
                if written[at].isupper() and written[at - 1].islower() and at - cuts[-1] >= _CAMEL_LETTERS:
                    cuts.append(at)
            cuts.append(run.end())
        yield from pairwise(cuts) if len(cuts) <= MAX_PARTS + 1 else [(first, last)]


def _without_affixes(folded: str, start: int, end: int) -> list[tuple[int, int]]:
    """Leave out what an apostrophe attaches to a word, as in Wendy's, İzmir'de and l'hôtel. "Don't" stays whole."""
    if "'" not in (piece := folded[start:end]) or piece.endswith("n't"):
        return [(start, end)]
    spans = [(start + found.start(), start + found.end()) for found in re.finditer("[^']+", piece)]
    return [span for n, span in enumerate(spans) if span[1] - span[0] >= (3 if n else 2)] or spans[:1]


def unsigned(word: str) -> str:
    return word.rstrip(SIGNS)

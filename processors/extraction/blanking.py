"""Finding phrases in a page's text or source, however they are spaced, escaped or marked up, and blanking them."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from processors.text.words import HAN, fold

BLANK = "▇▇▇"
"""Replaces removed text. It is not indexed as a word, so no search finds it."""

RUN_WORDS = 5
"""A longer phrase is also found in pieces of this many words, as in an excerpt. Two Chinese characters are a word."""

_WORD = re.compile(rf"{BLANK}|[{HAN}]|[^\W_{HAN}]+")
_HAN = re.compile(f"[{HAN}]")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]|&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,30});")
_TAG = re.compile(r"<\\?/?[a-zA-Z][\w:-]*+([^<>]*+)>")
_SYNTAX = re.compile(  # in a tag: the attributes that hold no prose, and the names of the others
    r"""(?<![\w-])(?:(?:href|src|class|id|itemprop|itemtype|property|typeof)\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+)"""
    r"""|[\w-]++\s*+=)""",
    re.IGNORECASE,
)
_URL = re.compile(r"https?:\\?/[\w/\\.~:?#@&=+%-]*+", re.ASCII)
_TEXT_BREAK, _SOURCE_BREAK = re.compile(r"\n"), re.compile(r"""[<>"'{}\[\]=]""")


class _Word(NamedTuple):
    start: int
    end: int
    text: str


class Phrases:
    """The word n-grams by which a set of phrases is recognised. A one-word phrase is matched case-sensitively."""

    def __init__(self, phrases: Iterable[str], *, only_long: bool = False) -> None:
        self._runs: dict[tuple[str, ...], float] = {}  # with their length as a share of RUN_WORDS
        self.cut_short = False  # one of the phrases is the start of a longer text
        for phrase in phrases:
            words = _WORD.findall(phrase)
            lengths = [0, *accumulate(0.5 if _HAN.match(word) else 1 for word in words)]
            words = list(map(fold, words)) if len(words) > 1 else words
            if lengths[-1] >= RUN_WORDS:
                ends = (bisect_left(lengths, length + RUN_WORDS) for length in lengths)
                self._runs |= {tuple(words[start:end]): 1 for start, end in enumerate(ends) if end <= len(words)}
                self.cut_short |= phrase.endswith(("…", "..."))
            elif words and not only_long:
                self._runs[tuple(words)] = lengths[-1] / RUN_WORDS
        self._sizes = {len(run) for run in self._runs}
        self._starts = {fold(run[0]) for run in self._runs}

    def strengths(self, words: Sequence[str]) -> list[float]:
        """For each word, the length of the longest run that covers it: 0 for none, and 1 for a run of RUN_WORDS."""
        folded, found = tuple(map(fold, words)), [0.0] * len(words)
        for n in (n for n, word in enumerate(folded) if word in self._starts):
            for size in (size for size in self._sizes if n + size <= len(words)):
                if strength := self._runs.get(folded[n : n + size] if size > 1 else (words[n],)):
                    found[n : n + size] = (max(strength, old) for old in found[n : n + size])
        return found


def blank_text(text: str, erased: Phrases, kept: Phrases) -> str:
    """Plain text without the erased phrases. A short one stays where it is part of a kept phrase."""
    words = list(_words(text, 0, len(text)))
    return _blank(text, _chosen(text, words, erased, kept, _TEXT_BREAK, shared=True), _TEXT_BREAK)


def blank_source(source: str, erased: Phrases, kept: Phrases) -> str:
    """HTML or JSON without the erased phrases, in its text and its attributes. Kept phrases stay whole."""
    plain, escapes = _unescape(source)
    plain = _URL.sub(lambda url: " " * len(url[0]), plain)  # an object's own address often spells a review's title
    between, inside, at = list[_Word](), list[_Word](), 0
    for tag in _TAG.finditer(plain):
        between += _words(plain, at, tag.start())
        at, end = tag.span(1)
        for syntax in _SYNTAX.finditer(plain, at, end):
            inside += _words(plain, at, syntax.start())
            at = syntax.end()
        inside += _words(plain, at, end)
        at = tag.end()
    between += _words(plain, at, len(plain))

    def in_source(index: int) -> int:
        in_plain, original = escapes[bisect_right(escapes, index, key=lambda ends: ends[0]) - 1]
        return original + index - in_plain

    spans = (span for words in (between, inside) for span in _chosen(plain, words, erased, kept, _SOURCE_BREAK))
    return _blank(source, sorted((in_source(start), in_source(end)) for start, end in spans), _SOURCE_BREAK)


def _words(text: str, start: int, end: int) -> Iterator[_Word]:
    return (_Word(*word.span(), word[0]) for word in _WORD.finditer(text, start, end))


def _chosen(
    text: str, words: list[_Word], erased: Phrases, kept: Phrases, breaks: re.Pattern[str], *, shared: bool = False
) -> Iterator[tuple[int, int]]:
    """The words to blank. With `shared`, also a long run that a kept phrase has too."""
    spelt, runs_on, last = [word.text for word in words], False, 0
    for word, own, other in zip(words, erased.strengths(spelt), kept.strengths(spelt), strict=True):
        # Markup often holds only the start of a review, and the rest follows it on the page.
        runs_on = erased.cut_short and (
            own == 1 or (runs_on and other < 1 and not breaks.search(text, last, word.start))
        )
        if own > other or (own == 1 and shared) or (runs_on and other < 1) or word.text == BLANK:
            yield word.start, word.end
        last = word.end


def _blank(text: str, spans: Iterable[tuple[int, int]], breaks: re.Pattern[str]) -> str:
    """Replace spans with blanks. Neighbours with no word and no break between them share one blank."""
    pieces, at = list[str](), 0
    for start, end in spans:
        gap = text[at:start]
        if not pieces or breaks.search(gap) or _WORD.search(gap):
            pieces += gap, BLANK
        at = end
    return "".join(pieces) + text[at:]


def _unescape(source: str) -> tuple[str, list[tuple[int, int]]]:
    """The source without HTML's and JSON's escapes, and where each escape ends in the result and in the source."""
    pieces, ends = list[str](), [(0, 0)]
    for escape in _ESCAPE.finditer(source):
        meaning = chr(int(escape[1], 16)) if escape[1] else html.unescape(f"&{escape[2]};") if escape[2] else " "
        pieces.append(source[ends[-1][1] : escape.start()] + meaning)
        ends.append((ends[-1][0] + len(pieces[-1]), escape.end()))
    return "".join(pieces) + source[ends[-1][1] :], ends

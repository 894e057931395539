"""The passage of a hit that best shows why it matched, as HTML."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from processors.text.compounds import Token, split_chunk
from processors.text.letters import ACCENT, CHUNK, IS_HAN, JOINERS, LETTERS, LIGATURES, compose
from processors.text.terms import terms_of
from processors.text.tokens import VALUE_GAP
from sinks.search.understanding.plan import Clause, Fields

WIDTH = 200
_LEAD = 40  # characters before the first highlight
_SCANNED, _MARKS = 200_000, 300
_ODD_LETTERS = "".join(LIGATURES) + "х*"  # those that a word may spell otherwise

_Mark = tuple[int, int, int]  # start, end, and which clause


class Passage(NamedTuple):
    clauses: int  # that it shows
    html: str | None


class _Sought(NamedTuple):
    clause: int
    fields: Fields
    words: tuple[str, ...]
    unfinished: bool


class Highlighter:
    def __init__(self, clauses: Sequence[Clause], names: Sequence[str] = ()) -> None:
        """`names` are the fields in which a word may be half typed."""
        wanted = [c for c in clauses if c.telling] or [c for c in clauses if c.role in ("must", "may")]
        self._sought: dict[str, list[_Sought]] = defaultdict(list)  # by the first two letters
        for n, clause in enumerate(wanted):
            for variant in clause.variants:
                words = tuple(c for word in variant.words for c in (word if IS_HAN(word) else [word]))
                if not variant.form.startswith("name"):
                    fields = clause.fields or tuple(names) if variant.form == "start" else clause.fields
                    self._sought[words[0][:2]].append(_Sought(n, fields, words, variant.form == "start"))
        self._most = _MARKS // max(len(wanted), 1) + 1
        self._longest = max((len(one.words) for own in self._sought.values() for one in own), default=0)
        self._leads = _leads(list(self._sought)) if self._sought else None

    def passage(self, texts: dict[str, str], analyzer_id: int) -> Passage:
        """The best passage of the field that matches most clauses. All but the <mark> tags is HTML-escaped."""
        passages = [self._passage(name, compose(text[:_SCANNED]), analyzer_id) for name, text in texts.items() if text]
        return max(passages, key=lambda passage: passage.clauses, default=Passage(0, None))

    def _passage(self, field: str, text: str, analyzer_id: int) -> Passage:
        marks = self._marks(field, text, analyzer_id)
        shown, start = 0, 0
        for n, (first, _, _) in enumerate(marks):
            within = marks[n : bisect_left(marks, (first + WIDTH - _LEAD,))]
            if (seen := len({clause for _, _, clause in within})) > shown:
                shown, start = seen, first
        start = max(0, min(start - _LEAD, len(text) - WIDTH))
        end = start + WIDTH
        if start:
            start = text.find(" ", start - 1, start + _LEAD // 2) + 1 or start
        if end < len(text) and (space := text.rfind(" ", end - _LEAD // 2, end + 1)) > 0:
            end = space
        pieces, at = ["…" if start else ""], start
        for first, last, _ in marks:
            if max(first, at) < min(last, end):
                first, last = max(first, at), min(last, end)
                pieces += [escape(text[at:first]), "<mark>", escape(text[first:last]), "</mark>"]
                at = last
        html = "".join([*pieces, escape(text[at:end]), "…" if end < len(text) else ""])
        return Passage(shown, html.replace("</mark><mark>", "").replace(VALUE_GAP, ", "))

    def _marks(self, field: str, text: str, analyzer_id: int) -> list[_Mark]:
        """Stemming keeps a word's first letter and all but always its second, so only such words are analysed."""
        folded, marks, counts, at = text.translate(LETTERS), set[_Mark](), Counter[int](), 0
        while self._leads and len(marks) < 4 * _MARKS and (lead := self._leads.search(folded, at)):
            if IS_HAN(lead[0]):  # a word by itself, with no space to go by
                start, at = lead.span()
            else:
                start = max(at, folded.rfind(" ", at, lead.start()) + 1)
                at = folded.find(" ", lead.start()) + 1 or len(folded)
            places = list(self._places(text, folded, start, at))
            for n, place in enumerate(places):
                for token in place if place[0].start < at else ():
                    for one in self._candidates(token.text):
                        if counts[one.clause] == self._most or (one.fields is not None and field not in one.fields):
                            continue
                        if end := _match(one, [[token], *places[n + 1 : n + len(one.words)]], analyzer_id):
                            marks.add((token.start, end, one.clause))
                            counts[one.clause] += 1
        return sorted(marks)

    def _candidates(self, word: str) -> list[_Sought]:
        return [one for lead in {word[:1], word[:2]} for one in self._sought.get(lead, ())]

    def _places(self, text: str, folded: str, start: int, end: int) -> Iterator[list[Token]]:
        """The tokens at each position from `start` to `end`, and at as many more as a phrase may need."""
        more = self._longest - 1
        for chunk in CHUNK.finditer(folded, start):
            if chunk.start() >= end and (more := more - 1) < 0:
                return
            for word in split_chunk(text, folded, *chunk.span()):
                for part in word.parts:
                    yield [part, *(join for join in word.joins if join.position == part.position)]


def _leads(starts: list[str]) -> re.Pattern[str]:
    """Finds where a word with one of these first one or two letters may be."""
    short, long = ([start for start in starts if len(start) == size] for size in (1, 2))
    patterns = [f"[{re.escape(''.join(short) + _ODD_LETTERS * ('x' in short))}]"] if short else []
    if long:
        first, second = (re.escape("".join({start[n] for start in long}) + _ODD_LETTERS) for n in (0, 1))
        patterns += [f"[{first}][{re.escape(JOINERS)}{ACCENT}]?[{second}]", f"[{''.join(LIGATURES)}]"]
    return re.compile("|".join(patterns))


def _match(sought: _Sought, places: list[list[Token]], analyzer_id: int) -> int:
    """The end of the words if they stand in these places, or else 0."""
    end = 0
    for n, (word, place) in enumerate(zip(sought.words, places, strict=False), 1):
        if sought.unfinished and n == len(sought.words):
            ends = [token.end for token in place if token.text.startswith(word)]
        else:
            stem = terms_of(word, analyzer_id).stem
            ends = [token.end for token in place if terms_of(token.text, analyzer_id).stem == stem]
        if not (end := max(ends, default=0)):
            break
    return end if len(places) == len(sought.words) else 0

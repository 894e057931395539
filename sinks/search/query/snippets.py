"""The passage of a hit that best shows why it matched, as HTML."""

from bisect import bisect_left
from collections.abc import Sequence
from html import escape

from processors.text.terms import ACCENT, IS_HAN, LETTERS, compose, next_word, terms_of
from processors.text.tokens import VALUE_GAP
from sinks.search.query.syntax import Clause

WIDTH = 200
_LEAD = 40  # characters before the first highlight
_SCANNED, _MARKS = 200_000, 300

_Mark = tuple[int, int, int]  # start, end, and which clause


class Highlighter:
    def __init__(self, clauses: Sequence[Clause]) -> None:
        wanted = [clause for clause in clauses if clause.role in ("must", "may")]
        telling = [c for c in wanted if len(c.words) > 1 or not terms_of(c.words[0], 0).common]
        self._clauses = [(c.field, tuple(c.words[0]) if _is_pair(c) else c.words) for c in telling or wanted]

    def snippet(self, texts: dict[str, str], analyzer_id: int) -> str | None:
        """The best passage of the field that matches most clauses. All but the <mark> tags is HTML-escaped."""
        passages = [self._passage(name, compose(text[:_SCANNED]), analyzer_id) for name, text in texts.items() if text]
        return max(passages, key=lambda passage: passage[0])[1] if passages else None

    def _passage(self, field: str, text: str, analyzer_id: int) -> tuple[int, str]:
        marks = self._marks(field, text, analyzer_id) if self._clauses else []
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
        return shown, html.replace("</mark><mark>", "").replace(VALUE_GAP, ", ")

    def _marks(self, field: str, text: str, analyzer_id: int) -> list[_Mark]:
        """Stemming keeps a word's first letter and all but always its second, so only such words are analysed."""
        folded = text.translate(LETTERS)
        marks: list[_Mark] = []
        for which, (only, words) in enumerate(self._clauses):
            if only not in (None, field):
                continue
            stems, lead, at = [terms_of(word, analyzer_id).stem for word in words], words[0][:2], -1
            enough = len(marks) + _MARKS // len(self._clauses) + 1
            while len(marks) < enough and (at := folded.find(lead, at + 1)) >= 0:
                if at and folded[at - 1] != " " and not IS_HAN(lead) and not IS_HAN(folded[at - 1]):
                    continue
                end = at
                for stem in stems:
                    if (
                        not (word := next_word(folded, end))
                        or terms_of(word[0].replace(ACCENT, ""), analyzer_id).stem != stem
                    ):
                        break
                    end = word.end()
                else:
                    marks.append((at, end, which))
        return sorted(marks)


def _is_pair(clause: Clause) -> bool:
    return len(clause.words) == 1 and bool(IS_HAN(clause.words[0]))

"""Telling the author's own words from those that the review quotes or reports."""

import re
from bisect import bisect_left

from processors.text.arrays import PAUSE, SENTENCE, START, Tokens
from processors.text.lexicon import Lexicon, Span

_QUOTED = re.compile(r'«[^«»]{1,300}»|“[^“”]{1,300}”|「[^「」]{1,300}」|"[^"]{1,300}"')
_BEFORE, _AFTER = 8, 1
"""The most words between a report and what it reports. Turkish puts the report last."""


class Speech:
    def __init__(self, tokens: Tokens, context: Lexicon) -> None:
        self._words, self._found = tokens.words, context.spans(tokens)
        # Quotation marks around the whole review are its author's own.
        quotes = (quote.span() for quote in _QUOTED.finditer(tokens.folded))
        self._quotes = [(start, end) for start, end in quotes if end - start < 0.9 * len(tokens.folded)]

    def is_own(self, span: Span) -> bool:
        start = int(self._words[START, span[0]])
        at = bisect_left(self._quotes, (start, 0))
        if at and start < self._quotes[at - 1][1]:
            return False
        return not (self.before("report", span, _BEFORE, SENTENCE) or self.after("report", span, _AFTER, SENTENCE))

    def calls_on_reader(self) -> bool:
        """Whether a clause starts with a call to get in touch. "I tried to contact them" has none."""
        return any(self._words[PAUSE, span[0]] and self.is_own(span) for span in self._found.get("call", ()))

    def before(self, label: str, span: Span, most: int, pause: int) -> Span | None:
        """The last match of a context list before the span, if at most so many words and no such pause part them."""
        found = self._found.get(label, [])
        at = bisect_left(found, (span[0], 0))
        return found[at - 1] if at and self._near(found[at - 1][1], span[0], most, pause) else None

    def after(self, label: str, span: Span, most: int, pause: int) -> Span | None:
        """Likewise the first after the span's start. An act may hold its target, as "break his legs" does."""
        found = self._found.get(label, [])
        at = bisect_left(found, (span[0], 0))
        return found[at] if at < len(found) and self._near(span[1], found[at][0], most, pause) else None

    def _near(self, past: int, first: int, most: int, pause: int) -> bool:
        return first - past <= most and not (self._words[PAUSE, past : first + 1] >= pause).any()

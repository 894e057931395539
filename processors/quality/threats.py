"""Threats of violence that the author makes, as against reported ones and figures of speech."""

from processors.quality.speech import Speech
from processors.text.arrays import CLAUSE, SENTENCE, WEIGHT, Tokens
from processors.text.lexicon import Lexicon, Span

_TO_TARGET, _TO_ACT = 3, 10
"""The most words between an act and its target, and between an intent and its act."""


def has_threat(tokens: Tokens, signs: dict[str, list[Span]], context: Lexicon) -> bool:
    if signs.keys().isdisjoint(("phrase", "vow", "act")):
        return False
    speech = Speech(tokens, context)

    def aimed(span: Span, *, either_side: bool) -> bool:
        behind = either_side and speech.before("target", span, _TO_TARGET, CLAUSE)
        return bool(behind or speech.after("target", span, _TO_TARGET, CLAUSE))

    def meant(span: Span) -> bool:
        intent, doubt = (speech.before(label, span, _TO_ACT, SENTENCE) for label in ("intent", "doubt"))
        return bool(intent and not (doubt and doubt > intent))

    # English puts the target after the verb. Chinese, and the languages that have vows, may put it first.
    vows = (span for span in signs.get("vow", ()) if aimed(span, either_side=True))
    acts = (s for s in signs.get("act", ()) if meant(s) and aimed(s, either_side=tokens.words[WEIGHT, s[0]] == 1))
    return any(map(speech.is_own, (*signs.get("phrase", ()), *vows, *acts)))

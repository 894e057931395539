"""Telling the four languages apart, and from others, by script, frequent words and letters."""

import re
import tomllib
from importlib.resources import files

from processors.text.words import HAN

_SAMPLE = 300
_HAN = re.compile(f"[{HAN}]+")
_CYRILLIC = re.compile("[\u0400-\u04ff]+")
_LATIN = re.compile("[a-zA-Z\u00c0-\u024f]+")
_FOREIGN = re.compile("[\u0370-\u03ff\u0530-\u1dff\u3040-\u30ff\uac00-\ud7af]+")  # Greek to Thai, kana, Hangul
_SPACES = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256))

_MARKERS = {
    script: [
        (
            name,
            set(given["words"].encode().split()),
            *(re.compile(given.get(key, "(?!)")) for key in ("marks", "hints")),
        )
        for name, given in languages.items()
    ]
    for script, languages in tomllib.loads((files("processors.text") / "languages.toml").read_text("utf-8")).items()
}


def detect_language(text: str) -> str | None:
    """en, ru, tr or zh. None for a text with no letters, or one that is plainly in another language."""
    sample, script = text[:_SAMPLE], "latin"
    if not sample.isascii():
        han, cyrillic, latin, foreign = (len("".join(p.findall(sample))) for p in (_HAN, _CYRILLIC, _LATIN, _FOREIGN))
        # Brand names put Latin letters into every language, and a Chinese character says as much as several.
        _, script = max((latin, "latin"), (2 * cyrillic, "cyrillic"), (5 * han, "han"), (6 * foreign, "other"))
        if script not in _MARKERS:
            return "zh" if script == "han" else None
    elif not _LATIN.search(sample):
        return None
    words = set(sample.lower().encode(errors="replace").translate(_SPACES).split())
    scores = {name: float(len(words & common)) for name, common, _, _ in _MARKERS[script]}
    if max(scores.values()) < 3 or sorted(scores.values())[-2] > 1:
        for name, _, marks, hints in _MARKERS[script]:
            scores[name] += len(marks.findall(sample)) * 0.9 + (0.5 if hints.search(sample) else 0)
    if scores["other"] < 1.5:  # one shared word proves nothing
        del scores["other"]
    best = max(scores, key=scores.__getitem__)
    return None if best == "other" else best

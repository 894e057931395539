"""Telling the four languages apart, and from others, by script, frequent words and letters."""

import re
import tomllib
from importlib.resources import files

_SAMPLE = 240
_NEVER = r"\A(?!)"
_SPACES = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256))
_KANA = re.compile("[\u3040-\u30ff]")

# A character's first byte in UTF-8 tells its script. Brand names put Latin letters into every language, and a Chinese
# character says as much as several letters, so the scripts have weights.
_SCRIPTS = {
    "latin": (1, [*range(0x61, 0x7B), 0xC3, 0xC4, 0xC5]),
    "cyrillic": (2, range(0xD0, 0xD4)),
    "han": (5, range(0xE4, 0xEA)),
    "other": (6, [0xCE, 0xCF, *range(0xD4, 0xE1), *range(0xEA, 0xEE)]),
}
_SCRIPT_OF = bytes(next((n for n, (_, leads) in enumerate(_SCRIPTS.values(), 1) if c in leads), 0) for c in range(256))


def _markers(name: str, given: dict[str, str]) -> tuple[str, set[bytes], re.Pattern[str], re.Pattern[str]]:
    return name, set(given["words"].encode().split()), re.compile(given["marks"]), re.compile(given["hints"])


_MARKERS = {
    script: [_markers(name, {"marks": _NEVER, "hints": _NEVER} | given) for name, given in languages.items()]
    for script, languages in tomllib.loads((files("processors.text") / "languages.toml").read_text("utf-8")).items()
}


def detect_language(text: str) -> str | None:
    """en, ru, tr or zh. None for a text with no letters, or one that is plainly in another language."""
    sample = text[:_SAMPLE]
    data = sample.lower().encode(errors="replace")
    scripts = data.translate(_SCRIPT_OF)
    if sample.isascii():
        count, script = scripts.find(1) + 1, "latin"
    else:
        count, script = max(
            (weight * scripts.count(n), name) for n, (name, (weight, _)) in enumerate(_SCRIPTS.items(), 1)
        )
    if not count or script not in _MARKERS:
        return "zh" if count and script == "han" and len(_KANA.findall(sample)) < 2 else None
    words = set(data.translate(_SPACES).split())
    scores = {name: float(len(words & common)) for name, common, _, _ in _MARKERS[script]}
    if max(scores.values()) < 3 or sorted(scores.values())[-2] > 1:
        for name, _, marks, hints in _MARKERS[script]:
            scores[name] += len(marks.findall(sample)) * 0.9 + (0.5 if hints.search(sample) else 0)
    if scores["other"] < 1.5:  # one shared word proves nothing
        del scores["other"]
    best = max(scores, key=scores.__getitem__)
    return None if best == "other" else best

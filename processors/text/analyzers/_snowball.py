"""The languages that have a Snowball stemmer and no module here. Each reads the texts whose `lang` is its code."""

import re

from processors.text.analyzers._analyzer import Analyzer, snowball, word_list

_LATIN = {
    "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "eo": "esperanto", "es": "spanish",
    "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french", "ga": "irish", "hu": "hungarian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "st": "sesotho", "sv": "swedish",
}  # fmt: skip
_OTHER_SCRIPTS = {
    "ar": ("arabic", "\u0600-\u06ff"),
    "el": ("greek", "\u0370-\u03ff"),
    "fa": ("persian", "\u0600-\u06ff"),
    "hi": ("hindi", "\u0900-\u097f"),
    "hy": ("armenian", "\u0530-\u058f"),
    "ne": ("nepali", "\u0900-\u097f"),
    "sr": ("serbian", "a-z\u0400-\u04ff"),
    "ta": ("tamil", "\u0b80-\u0bff"),
    "yi": ("yiddish", "\u0590-\u05ff"),
}

SAME_LANGUAGE = {"nb": "no", "nn": "no"}

# Or "the" in an English query would weigh ten times more in a German text than in an English one.
_COMMON = frozenset(word_list("en.common.txt") + word_list("ru.common.txt"))

ANALYZERS = [
    Analyzer(code, re.compile(f"[{letters}]"), snowball(algorithm), _COMMON)
    for code, (algorithm, letters) in ({code: (name, "a-z") for code, name in _LATIN.items()} | _OTHER_SCRIPTS).items()
]

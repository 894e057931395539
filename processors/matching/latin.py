"""One alphabet for names that are written in two, as brands and cars are."""

from processors.matching.profiles import lower, without_marks

_SOUNDS = "a b v g d e zh z i i k l m n o p r s t u f h ts ch sh sh - y - e yu ya".replace("-", "").split(" ")
_LATIN = str.maketrans(dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюя", _SOUNDS, strict=True)) | {"ı": "i", "ё": "e"})


def latin(text: str) -> str:
    """Lower case, with Cyrillic transliterated and marks dropped."""
    text = lower(text)
    return text if text.isascii() else without_marks(text.translate(_LATIN))

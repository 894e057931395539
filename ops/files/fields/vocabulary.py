"""The words of vocabulary.toml, in the form in which they are compared."""

import tomllib
import unicodedata
from pathlib import Path

VOCABULARY = tomllib.loads((Path(__file__).parent.parent / "vocabulary.toml").read_text("utf-8"))


def fold(text: str) -> str:
    """Letters and digits alone, without case or marks, so that "Firma Adı" and FIRMA_ADI are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")))


def listed(listing: str) -> list[str]:
    return [word.strip() for word in listing.split(",") if word]


def folded(listing: str) -> list[str]:
    return list(map(fold, listed(listing)))


def words(name: str) -> frozenset[str]:
    return frozenset(folded(VOCABULARY["words"][name]))

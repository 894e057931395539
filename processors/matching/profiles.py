"""Country profiles: how names and addresses are written in one place."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

from processors.text.words import HAN

_UNSPACED = f"{HAN}\u3040-\u30ff\u0e00-\u0e7f"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
_SPACED_TOKEN = re.compile(r"[^\W_]+")
_NEEDS_CARE = re.compile("[\u0900-\u1fff\u3000-\U0010ffff]").search
_MARKS = re.compile("[\u0300-\u036f]")
_PLAIN = str.maketrans({"ı": "i", "ß": "ss", "ł": "l", "ø": "o", "đ": "d", "æ": "ae", "œ": "oe"})
_LISTS = ("legal_forms", "generic_words", "professions", "street_types", "venues", "shared_sites")
_REMEMBERED = 100_000

is_unspaced = re.compile(f"[{_UNSPACED}]").match


def lower(text: str) -> str:
    """Lower case, with full-width forms made plain and apostrophes dropped."""
    if text.isascii():
        return text.lower().replace("'", "")
    text = unicodedata.normalize("NFKC", text.replace("№", " ")).replace("İ", "i").lower()
    return text.replace("'", "").replace("’", "").replace("\u0307", "")


def without_marks(text: str) -> str:
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFD", text))


class Profile:
    def __init__(self, name: str, data: dict[str, Any]) -> None:
        self.name, self.names = name, list[str](data["names"])
        self.trust_coordinates: bool = data["trust_coordinates"]
        self.house_comes_last: bool = data["house_comes_last"]
        self.lenient_addresses: bool = data["lenient_addresses"]
        self._letters = _PLAIN | str.maketrans(data["letters"])
        self._known: dict[str, tuple[str, ...]] = {}
        self._short = {self._fold(k): tuple(map(self._fold, v.split())) for k, v in data["abbreviations"].items()}
        self.legal_forms, self.generic_words, self.professions, self.street_types, self.venues = (
            frozenset(self.words(data[key])) for key in _LISTS[:5]
        )
        self.shared_sites = frozenset(data["shared_sites"].split())

        def pattern(key: str) -> re.Pattern[str] | None:
            return re.compile(data[key]) if data[key] else None

        self.hotline, self.legal_pattern = pattern("hotline"), pattern("legal_pattern")
        self.branch, self.name_prefix = pattern("branch"), pattern("name_prefix")
        self.ignored, self.area, self.unit = pattern("ignored"), pattern("area"), pattern("unit")
        self.building, self.postcode, self.house = pattern("building"), pattern("postcode"), pattern("house")
        self.numbered_street, self.parts = pattern("numbered_street"), pattern("parts")

    def words(self, lowered: str) -> list[str]:
        """Words without marks. A run of a script that has no spaces is one word."""
        found: list[str] = []
        for token in (_TOKEN if _NEEDS_CARE(lowered) else _SPACED_TOKEN).findall(lowered):
            found += self._known.get(token) or self._learn(token)
        return found

    def _learn(self, token: str) -> tuple[str, ...]:
        if len(self._known) > _REMEMBERED:
            self._known = {}
        word = self._fold(token)
        words = self._known[token] = self._short.get(word) or (word,)
        return words

    def _fold(self, word: str) -> str:
        return word if is_unspaced(word) else without_marks(word).translate(self._letters)


def pieces(words: list[str]) -> tuple[str, ...]:
    """Distinct words, with pairs of characters in place of those that have no spaces to go by."""
    if not _NEEDS_CARE("".join(words)):
        return tuple(dict.fromkeys(words))
    found: list[str] = []
    for word in words:
        found += map(str.__add__, word, word[1:]) if len(word) > 2 and is_unspaced(word) else (word,)
    return tuple(dict.fromkeys(found))


@cache
def profiles() -> dict[str, Profile]:
    """By country code; the generic one is under the empty code."""
    folder = files("processors.matching") / "countries"
    found = {f.name[:-5]: tomllib.loads(f.read_text("utf-8")) for f in folder.iterdir() if f.name.endswith(".toml")}
    base = found.pop("generic")
    made = {"": Profile("generic", base)}
    for code, own in sorted(found.items()):
        added = {key: f"{base[key]} {own.get(key, '')}" for key in _LISTS}
        tables = {key: base[key] | own.get(key, {}) for key in ("letters", "abbreviations")}
        made[code] = Profile(code, base | own | added | tables)
    return made


def profile_of(country: str) -> Profile:
    return profiles().get(country) or profiles()[""]

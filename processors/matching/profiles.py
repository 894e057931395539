"""Country profiles: how names and addresses are written in one place."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from processors.text.scripts import romanized, simplified, sound_key
from processors.text.words import HAN

LONGEST, MOST = 300, 6
"""Characters of a field, and values of a list. What lies beyond is not compared, which bounds the cost of a pair."""

_UNSPACED = f"{HAN}\u3040-\u30ff\u0e00-\u0e7f"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
_SPACED_TOKEN = re.compile(r"[^\W_]+")
_NEEDS_CARE = re.compile("[\u0900-\u1fff\u3000-\U0010ffff]").search
_MARKS = re.compile("[\u0300-\u036f]")
_HOUSE_LETTER = re.compile(r"\d+[a-z]").fullmatch
_LISTS = ("legal_forms", "generic_words", "professions", "street_types", "venues", "shared_sites", "joining_words")
_TABLES = ("letters", "abbreviations", "directions", "street_kinds", "trades", "tens")
_REMEMBERED = 100_000
_FOLDER = files("processors.matching") / "countries"
_PLACEHOLDERS = frozenset(["", *(files("processors.matching") / "placeholders.txt").read_text("utf-8").splitlines()])

is_unspaced = re.compile(f"[{_UNSPACED}]").match


def lower(text: str) -> str:
    """Lower case and simplified Chinese, with full-width forms made plain and apostrophes dropped."""
    if text.isascii():
        return text.lower().replace("'", "")
    text = simplified(unicodedata.normalize("NFKC", text.replace("№", " "))).replace("İ", "i").lower()
    return text.replace("'", "").replace("’", "").replace("\u0307", "")


def latin(text: str) -> str:
    """The same in the Latin alphabet, for brands and cars, whose names are written in two."""
    text = lower(text)
    return text if text.isascii() else _SPACED_TOKEN.sub(lambda word: _in_latin(word[0]), without_marks(text))


def without_marks(text: str) -> str:
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFD", text))


def is_placeholder(text: str) -> bool:
    """Whether a value only says that there is none, as "N/A" does."""
    return len(text) < 30 and text.lower().strip(" .-–—_?*#()<>[]") in _PLACEHOLDERS


def cut(pattern: re.Pattern[str], text: str) -> tuple[str, tuple[str, ...]]:
    """The text without a pattern's matches, and what their groups held."""
    held: tuple[str, ...] = ()
    while (found := pattern.search(text)) and found[0].strip():
        held += tuple(filter(None, found.groups()))
        text = f"{text[: found.start()]} {text[found.end() :]}"
    return text, held


class Profile:
    def __init__(self, name: str, data: dict[str, Any]) -> None:
        self.name, self.names = name, list[str](data["names"])
        self.trust_coordinates: bool = data["trust_coordinates"]
        self.house_comes_last: bool = data["house_comes_last"]
        self.lenient_addresses: bool = data["lenient_addresses"]
        self.descriptors: bool = data["descriptors"]
        self.by_sound: bool = data["by_sound"]
        self._letters: dict[int, str] = str.maketrans(data["letters"])
        self._known: dict[str, tuple[str, ...]] = {}
        self._short = {self._fold(k): tuple(map(self._fold, v.split())) for k, v in data["abbreviations"].items()}
        self.legal_forms, self.generic_words, self.professions, self.street_types, venues = (
            frozenset(self.words(data[key])) for key in _LISTS[:5]
        )
        self.joining_words = frozenset(self.words(data["joining_words"]))
        self.legal_forms |= self.joining_words
        self.shared_sites = frozenset(data["shared_sites"].split())
        self.directions, self.street_kinds, self.tens = (
            {word: meaning for meaning, words in data[key].items() for word in self.words(words)}
            for key in ("directions", "street_kinds", "tens")
        )
        self.street_types |= self.street_kinds.keys()
        trades = [(word, trade) for trade, words in data["trades"].items() for word in words.split()]
        self._venues = {word: word for word in venues} | {self._fold(w): t for w, t in trades if w[-1] != "*"}
        self._trade_stems = {self._fold(word[:-1]): trade for word, trade in trades if word[-1] == "*"}
        self.venue_of = lru_cache(_REMEMBERED)(self._venue_by_stem) if self._trade_stems else self._venues.get

        def pattern(key: str) -> re.Pattern[str] | None:
            return re.compile(data[key]) if data[key] else None

        self.hotline, self.legal_pattern = pattern("hotline"), pattern("legal_pattern")
        self.branch, self.name_prefix = pattern("branch"), pattern("name_prefix")
        self.ignored, self.area, self.unit = pattern("ignored"), pattern("area"), pattern("unit")
        self.building, self.postcode, self.house = pattern("building"), pattern("postcode"), pattern("house")
        self.numbered_street, self.parts = pattern("numbered_street"), pattern("parts")
        self.corner, self.street_marks, self.landmark = pattern("corner"), pattern("street_marks"), pattern("landmark")

    def words(self, lowered: str) -> list[str]:
        """Words in the Latin alphabet, without marks. A run of a script that has no spaces stays, as one word."""
        found: list[str] = []
        for token in (_TOKEN if _NEEDS_CARE(lowered) else _SPACED_TOKEN).findall(lowered):
            found += self._known.get(token) or self._learn(token)
        return found

    def read_look_alikes(self, lowered: str) -> str | None:
        """What a text says if every one of its letters stands in for one of the country's own."""
        own = lowered.translate(self._letters)
        return own if own != lowered and not any("a" <= letter <= "z" for letter in own) else None

    def _venue_by_stem(self, word: str) -> str | None:
        stems = (self._trade_stems.get(word[:end]) for end in range(len(word), 2, -1))
        return self._venues.get(word) or next(filter(None, stems), None)

    def _learn(self, token: str) -> tuple[str, ...]:
        if len(self._known) > _REMEMBERED:
            self._known = {}
        word = self._fold(token)
        words = self._known[token] = self._short.get(word) or (word,)
        return words

    def _fold(self, word: str) -> str:
        if is_unspaced(word):
            return word
        if self._letters and (not word.isascii() or _HOUSE_LETTER(word)):
            word = self._in_one_alphabet(word)
        is_spoken = self.by_sound and not word[0].isdigit() and word.strip(word[0])  # III is not I
        return (sound_key(word) if is_spoken else _in_latin(word)) or word

    def _in_one_alphabet(self, word: str) -> str:
        """Mend a word in which a look-alike of the other alphabet has slipped in."""
        if word[0].isdigit() or 2 * sum(map(str.isascii, word)) <= len(word):
            return word.translate(self._letters)
        return word.translate({ord(own): chr(twin) for twin, own in self._letters.items() if len(own) == 1})


@lru_cache(maxsize=20_000)
def _in_latin(word: str) -> str:
    return romanized(word).replace("'", "")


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
    found = {f.name[:-5]: tomllib.loads(f.read_text("utf-8")) for f in _FOLDER.iterdir() if f.name.endswith(".toml")}
    base = found.pop("generic")
    made = {"": Profile("generic", base)}
    for code, own in sorted(found.items()):
        added = {key: f"{base[key]} {own.get(key, '')}" for key in _LISTS}
        tables = {key: base[key] | own.get(key, {}) for key in _TABLES}
        made[code] = Profile(code, base | own | added | tables)
    return made


def profile_of(country: str) -> Profile:
    return profiles().get(country) or profiles()[""]

"""Cars: a make, a model, and a generation with its years."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files

import msgspec

from processors.matching.matcher import CONFLICT, Comparison, Matcher
from processors.matching.profiles import latin
from processors.matching.rules import MatchingRules
from processors.text.scripts import sound_key
from processors.text.words import HAN
from topics.objects import Mention, aliases_of

Words = tuple[str, ...]

_DATA = tomllib.loads((files("processors.matching") / "cars.toml").read_text("utf-8"))
_WORD = re.compile(rf"[{HAN}]+|[^\W\d_{HAN}]+|\d+(?:[.,]\d+)?")
_YEAR = re.compile(r"(?<![\w.])(?:19[3-9]|20[0-4])\d(?!\d)")
_OPEN_ENDED = re.compile(r"\d{4} ?[-–—] ?(?! ?\d)")
_ROMAN = {numeral: str(n) for n, numeral in enumerate("i ii iii iv v vi vii viii ix".split(), 1)}
_ALIASES = {latin(alias): name for name, aliases in _DATA["aliases"].items() for alias in aliases}
_ALIAS = re.compile(
    "|".join(rf"\b{a}\b" if a.isascii() else a for a in sorted(_ALIASES, key=len, reverse=True)), re.ASCII
)
_LONGEST, _NEVER = 200, 9999


def _words(text: object) -> Words:
    """Phonetically normalised words, so that Camry equals Камри."""
    plain = _ALIAS.sub(lambda found: f" {_ALIASES[found[0]]} ", latin(str(text or "")[:_LONGEST]))
    found = (_ROMAN.get(word) or sound_key(word) for word in _WORD.findall(plain))
    return tuple(dict.fromkeys(found))


_FILLER = frozenset(_words(" ".join(_DATA["generation_words"])))
_RESTYLED = frozenset(_words(" ".join(_DATA["restyling_words"])))


class Car(msgspec.Struct, gc=False):
    make: Words
    model: Words
    aliases: list[Words]
    generation: Words
    years: tuple[int, int] | None
    words: Words  # all its words but the years


def read_car(record: Mention) -> Car:
    given, name = record.attributes, (record.name or "")[:_LONGEST]
    dates = " ".join(str(given[key]) for key in ("year", "years", "year_from", "year_to") if given.get(key))
    # The word after the make is the model even if it looks like a year, as in Peugeot 2008.
    head = " ".join(name.split()[:2])
    tail = " ".join(name.split()[2:])
    dates = dates[:_LONGEST] or (tail if _YEAR.search(tail) else "")
    years = [int(year) for year in _YEAR.findall(dates)]
    if years and (_OPEN_ENDED.search(dates) or (given.get("year_from") and not given.get("year_to"))):
        years.append(_NEVER)
    said = _plain(_words(f"{head} {_YEAR.sub(' ', tail)}"))
    make = _words(given.get("make")) or said[:1]
    generation = _plain(_words(given.get("generation")))
    model = tuple(w for w in _words(given.get("model")) or said if w not in make)
    if not given.get("model"):
        if not generation and (last := _YEAR.sub(" ", tail).strip(" ()-–—,").lower().split()[-1:]):
            generation = (_ROMAN[last[0]],) if last[0] in _ROMAN else ()
        model = tuple(word for word in model if word not in generation) or model
    listed = [alias for text in aliases_of(record) for alias in text.split(",")]
    aliases = [words for alias in listed[:20] if (words := tuple(w for w in _words(alias) if w not in make))]
    everything = tuple(dict.fromkeys((*make, *said, *model, *generation)))
    return Car(make, model, aliases, generation, (min(years), max(years)) if years else None, everything)


def _plain(words: Words) -> Words:
    return tuple("restyled" if word in _RESTYLED else word for word in words if word not in _FILLER)


def model_key(car: Car) -> str:
    """What all generations of a model share."""
    return f"{''.join(car.make)} {''.join(car.model)}"


class Cars(Matcher[Car]):
    scheme = "car"
    shortlist = 300

    def __init__(self, catalog: str, rules: MatchingRules) -> None:
        super().__init__(catalog, rules)
        self.settings = rules.car

    def read(self, record: Mention) -> Car:
        return read_car(record)

    def pair_keys(self, item: Car) -> list[str]:
        return [f"model {model_key(item)}"]

    def link_keys(self, item: Car) -> list[str]:
        words = [word for word in item.words if word not in item.make] or item.words
        words = [*words[:10], *(word for alias in item.aliases for word in alias[:2])]
        return [f"word {word}" for word in (*words, *item.make)] + [f"of {item.make[:1]} {word}" for word in words]

    def copy_key(self, item: Car) -> str:
        return repr([model_key(item), sorted(item.generation), item.years])

    def compare(self, a: Car, b: Car) -> Comparison:
        if model_key(a) != model_key(b):
            return Comparison(0, self.threshold, "the models differ")
        if a.generation and b.generation and set(a.generation) != set(b.generation):
            return Comparison(0, self.threshold, "the generations differ")
        if a.years and b.years and not _overlap(a.years, b.years):
            return Comparison(0, self.threshold, "the years differ")
        if (a.generation and b.generation) or (a.years == b.years and (a.years or a.generation == b.generation)):
            return Comparison(1, self.threshold, note="make, model and generation are equal")
        return Comparison(0, self.threshold, note="nothing shows that the generations are equal")

    def fits(self, mention: Car, candidates: Sequence[Car], crowded: bool) -> list[float]:
        named = [_named(mention, car) for car in candidates]
        # Land Cruiser Prado is no Land Cruiser, even if no Prado fits the year.
        longest = max(map(len, named), default=0)
        return [
            _fit(mention, car, model) if model and len(model) == longest else CONFLICT
            for car, model in zip(candidates, named, strict=True)
        ]


def _named(mention: Car, car: Car) -> Words:
    """The longest of the car's names that the mention holds."""
    said = set(mention.words)
    for name in sorted((car.model, *car.aliases), key=len, reverse=True):
        held = name and (said.issuperset(name) or "".join(name) in said)
        # Without the make, the mention must open with a model's name that is a word.
        if held and (said.issuperset(car.make) or (mention.words[0] == name[0] and len(name[0]) > 2)):
            return name
    return ()


def _fit(mention: Car, car: Car, model: Words) -> float:
    if mention.years and car.years and not _overlap(mention.years, car.years):
        return CONFLICT
    rest = [word for word in mention.words if word not in model and word not in car.make]
    if car.generation and set(rest).issuperset(car.generation):
        return 1 if ("restyled" in rest) == ("restyled" in car.generation) else 0.9
    stated = {word for word in (*rest[:1], *mention.generation) if word.isdigit() and word in rest}
    if len(rest) > 1 and rest[0].isalpha() and rest[1].isdigit() and rest[0] in car.generation:
        stated.add(rest[1])  # a body code, as in XV70
    if car.generation and stated and stated.isdisjoint(car.generation):
        return CONFLICT
    if stated.intersection(car.generation) or (mention.years and car.years):
        return 0.8
    # A record of the whole model takes the reviews that name no generation.
    return 0.62 if car.generation or car.years else 0.7


def _overlap(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return a[0] <= b[1] and b[0] <= a[1]


MATCHER = Cars

"""Comparing two companies field by field."""

import math
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz.distance import Indel, LCSseq, Prefix

from processors.matching.places import Place
from processors.matching.profiles import Profile, is_unspaced
from processors.matching.rules import Statistics
from processors.matching.scoring.statistics import word_weights

RARE = 1000
_WEAK = 0.25  # the most that a generic word, or a record's own category or city, weighs
_SAME_SPOT, _ELSEWHERE = 60, 1500  # metres

_alike = Indel.normalized_similarity


class Evidence:
    """Computes the features and hard conflicts of company pairs, for one country profile and its statistics."""

    def __init__(self, profile: Profile, statistics: Statistics) -> None:
        self._profile, self._statistics = profile, statistics
        self._words = word_weights(statistics.words, statistics.distinct, RARE)
        for word in profile.generic_words | profile.professions:
            self._words[word] = min(_WEAK, self._words.get(word, 1))
        self._streets = word_weights(statistics.street_words, statistics.distinct, RARE)

    def conflict(self, a: Place, b: Place) -> str | None:
        """The hard conflict that rules a match out whatever the model says, or None."""
        if a.numbers and b.numbers and not (_within(a.numbers, b.numbers) or _within(b.numbers, a.numbers)):
            return "the numbers in the names differ"
        metres = self._metres(a, b)
        if metres is not None and metres <= _SAME_SPOT:
            return None
        x, y = a.address, b.address
        own_phone = self._profile.lenient_addresses and self._phone(a, b) == 1
        if x.house and y.house and x.house != y.house:
            if not ((own_phone and self._street(a, b) >= 0.5) or self._neighbours(a, b)):
                return "the addresses differ"
        elif own_phone and not (x.house and y.house and self._street(a, b) == 0):
            return None
        elif x.building and y.building and not (x.building in y.building or y.building in x.building):
            return "the buildings differ"
        elif self._street(a, b) == 0 and not self._neighbours(a, b):
            return "the streets differ"
        elif metres is not None and metres > _ELSEWHERE and not (x.house and y.house):
            return "the coordinates are far apart"
        elif _cities_differ(a, b) and not (x.postcode and x.postcode == y.postcode):
            return "the cities differ"
        return None

    def unique(self, a: Place, b: Place) -> bool:
        """Whether the catalog has statistics, and they show neither name to be a chain's."""
        statistics = self._statistics
        return statistics.distinct > 0 and a.name not in statistics.names and b.name not in statistics.names

    def _neighbours(self, a: Place, b: Place) -> bool:
        """Two addresses in one postcode may be a corner house or a move, unless there is a sign of a chain."""
        same = a.address.postcode and a.address.postcode == b.address.postcode
        return bool(same and self._profile.lenient_addresses and self.unique(a, b) and self._phone(a, b) in (0, 1))

    def features(self, a: Place, b: Place) -> tuple[float, ...]:
        """In the order of features.COMPANY. A field that either lacks gives 0 both for and against."""
        x, y = a.address, b.address
        streets, houses = bool(x.street and y.street), bool(x.house and y.house)
        street, phone, metres = self._street(a, b) if streets else 0, self._phone(a, b), self._metres(a, b)
        shared = a.sites and [_worth(self._statistics.sites.get(s, 1)) for s in a.sites if s in b.sites]
        site = max(shared) if shared else 0
        categories = min(len(a.category), len(b.category))
        category = len(set(a.category).intersection(b.category)) / categories if categories else 0
        names = self._statistics.names
        return (
            *self.names(a, b),
            _alike(a.name, b.name),
            min(4, Prefix.similarity(a.name, b.name)) / 4,
            _contained(a.name, b.name),
            bool(is_unspaced(a.name[-1:]) or is_unspaced(b.name[-1:])),
            1 - _worth(max(names.get(a.name, 1), names.get(b.name, 1))),
            1 - _alike(a.branch, b.branch) if a.branch and b.branch else 0,
            bool(a.venues and b.venues and set(a.venues).isdisjoint(b.venues)),
            a.parts != b.parts,
            street,
            1 - street if streets else 0,
            houses and x.house == y.house,
            houses and x.house != y.house,
            min(1, abs(int(x.house) - int(y.house)) / 100) if houses else 0,
            _alike(x.text, y.text) if x.text and y.text else 0,
            _contained(x.text, y.text) if x.text and y.text else 0,
            bool(x.unit and x.unit == y.unit),
            bool(x.unit and y.unit and x.unit != y.unit),
            bool(x.postcode and y.postcode and x.postcode != y.postcode),
            _cities_differ(a, b),
            phone,
            bool(a.phones and b.phones and not phone),
            site,
            bool(a.sites and b.sites and not site),
            bool(site and a.pages and b.pages and set(a.pages).isdisjoint(b.pages)),
            category,
            bool(categories and not category),
            0 if metres is None else 30 / (30 + metres),
            0 if metres is None else metres / (300 + metres),
        )

    def names(self, a: Place, b: Place) -> tuple[float, ...]:
        """The first eight features."""
        if a.name == b.name:
            return 1, 1, 1, 1, min(3, max(self._cover(a, b)[0], self._cover(b, a)[0])) / 3, 0, 0, 0
        x, y = _ngrams(a.name), _ngrams(b.name)
        common = len(x & y)
        (found_a, left_a, words_a), (found_b, left_b, words_b) = self._cover(a, b), self._cover(b, a)
        return (
            2 * common / (len(x) + len(y)),
            common / min(len(x), len(y)),
            (found_a + found_b) / (found_a + found_b + left_a + left_b),
            max(found_a / (found_a + left_a), found_b / (found_b + left_b)),
            min(3, found_a, found_b) / 3,
            min(3, left_a, left_b) / 3,
            min(3, max(left_a, left_b)) / 3,
            min(3, words_a, words_b) / 3,
        )

    def _cover(self, own: Place, other: Place) -> tuple[float, float, int]:
        """The weight of one name's words that the other name has, and the weight and number of those it lacks."""
        found, left, lacking = 0.0, 0.0, 0
        for word in own.words:
            weight = self._words.get(word, 1)
            if weight > _WEAK and (word in own.category or word in other.category or word == own.city):
                weight = _WEAK
            if own.name == other.name or _holds(other.words, other.name, word) or word in other.branch:
                found += weight
            else:
                left, lacking = left + weight, lacking + 1
        return found, left, lacking

    def _street(self, a: Place, b: Place) -> float:
        """How much of the shorter street the longer one holds."""
        x, y = a.address.street, b.address.street
        if x == y or not (x and y):
            return 1
        best = 0.0
        for own, other in ((x, y), (y, x)):
            joined, found, whole = "".join(other), 0.0, 0.0
            for word in own:
                weight = self._streets.get(word, 1) if len(word) > 1 else 0.1
                whole += weight
                found += weight * _holds(other, joined, word)
            best = max(best, found / whole)
        return best

    def _phone(self, a: Place, b: Place) -> float:
        best = 0.1 if a.hotlines and not set(a.hotlines).isdisjoint(b.hotlines) else 0.0
        for ours in a.phones:
            for theirs in b.phones:
                if ours.endswith(theirs) or theirs.endswith(ours):
                    best = max(best, _worth(self._statistics.phones.get(ours[-7:], 1)))
        return best

    def _metres(self, a: Place, b: Place) -> float | None:
        if not (a.point and b.point and self._profile.trust_coordinates):
            return None
        (lat_a, lon_a), (lat_b, lon_b) = a.point, b.point
        east = ((lon_a - lon_b + 180) % 360 - 180) * math.cos(math.radians(lat_a + lat_b) / 2)
        return round(111_195 * math.hypot(lat_a - lat_b, east), 1)


def _worth(places: int) -> float:
    """The weight of sharing a phone, site or name that occurs at this many addresses."""
    return min(1, 2 / places)


def _contained(a: str, b: str) -> float:
    """How much of the shorter text occurs in the longer, in order."""
    return LCSseq.similarity(a, b) / max(1, min(len(a), len(b)))


@lru_cache(maxsize=4096)  # a name is compared with dozens of others in a row
def _ngrams(name: str) -> frozenset[str]:
    return frozenset(map(str.__add__, f" {name}", f"{name} "))


def _holds(words: tuple[str, ...], joined: str, word: str) -> bool:
    """Whether a word is among others, run together with them or mistyped."""
    if word in words:
        return True
    if len(word) < 4 or word[0].isdigit():
        return False
    return word in joined or any(_alike(word, other, score_cutoff=0.8) for other in words)


def _within(some: Iterable[str], others: tuple[str, ...]) -> bool:
    return all(number in others for number in some)


def _cities_differ(a: Place, b: Place) -> bool:
    return not (a.city in b.city or b.city in a.city or _alike(a.city, b.city) >= 0.85)

"""Comparing two companies field by field."""

import re
from functools import lru_cache

from rapidfuzz.distance import Indel, LCSseq, Prefix

from processors.matching.places.cities import metres_between, metres_between_cities
from processors.matching.places.place import Place
from processors.matching.profiles import is_unspaced, profile_of
from processors.matching.rules import Statistics
from processors.matching.scoring.statistics import word_weights

RARE = 1000
_WEAK = 0.25  # the most that a generic word, or a record's own category or city, weighs
_ENDING = re.compile(r"(?:ings?|er[yi]|eries|ers?|e?s)$")  # Brewing and Brewery are one word
_NO_NAMES = (0.0,) * 16

_alike = Indel.normalized_similarity


class Evidence:
    """Computes the features of company pairs, for one country and its statistics."""

    def __init__(self, country: str, statistics: Statistics) -> None:
        self.profile, self._country, self._statistics = profile_of(country), country, statistics
        self._words = word_weights(statistics.words, statistics.distinct, RARE)
        for word in self.profile.generic_words | self.profile.professions:
            self._words[word] = min(_WEAK, self._words.get(word, 1))
        self._streets = word_weights(statistics.street_words, statistics.distinct, RARE)

    def unique(self, a: Place, b: Place) -> bool:
        """Whether the catalog has statistics, and they show neither name to be a chain's."""
        names = self._statistics.names
        return self._statistics.distinct > 0 and a.name.text not in names and b.name.text not in names

    def features(self, a: Place, b: Place) -> tuple[float, ...]:
        """In the order of features.COMPANY. A field that either lacks gives 0 both for and against."""
        x, y = a.address, b.address
        streets, houses = bool(x.street and y.street), bool(x.house and y.house)
        street, phone, metres = self.street(a, b) if streets else 0, self.phone(a, b), self.metres(a, b)
        if streets and x.landmark != y.landmark and set(x.street).isdisjoint(y.words):
            streets, street = False, 0
        texts = bool(x.text and y.text and (streets or x.landmark == y.landmark))
        site = self.site(a, b) if a.sites else 0
        categories = min(len(a.category), len(b.category))
        category = len(set(a.category).intersection(b.category)) / categories if categories else 0
        return (
            *(self._name_features(a, b) if a.name.text and b.name.text else _NO_NAMES),
            street,
            1 - street if streets else 0,
            houses and x.house == y.house,
            houses and x.house != y.house,
            min(1, abs(int(x.house) - int(y.house)) / 100) if houses else 0,
            _alike(x.text, y.text) if texts else 0,
            _contained(x.text, y.text) if texts else 0,
            bool(x.unit and x.unit == y.unit),
            bool(x.unit and y.unit and x.unit != y.unit),
            bool(x.postcode and y.postcode and x.postcode != y.postcode),
            self.cities_apart(a, b) != 0,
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

    def _name_features(self, a: Place, b: Place) -> tuple[float, ...]:
        x, y, chains = a.name, b.name, self._statistics.names
        return (
            *self.names(a, b),
            _alike(x.text, y.text),
            min(4, Prefix.similarity(x.text, y.text)) / 4,
            _contained(x.text, y.text),
            bool(is_unspaced(x.text[-1]) or is_unspaced(y.text[-1])),
            1 - _worth(max(chains.get(x.text, 1), chains.get(y.text, 1))),
            1 - _alike(x.branch, y.branch) if x.branch and y.branch else 0,
            bool(x.venues and y.venues and set(x.venues).isdisjoint(y.venues)),
            x.parts != y.parts,
        )

    def names(self, a: Place, b: Place) -> tuple[float, ...]:
        """The first eight features."""
        if a.name.text == b.name.text:
            found = self._cover(a, b)[0]
            found = found if a.name.words == b.name.words and a.city == b.city else max(found, self._cover(b, a)[0])
            return 1, 1, 1, 1, min(3, found) / 3, 0, 0, 0
        x, y = _ngrams(a.name.text), _ngrams(b.name.text)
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
        found, left, lacking, name = 0.0, 0.0, 0, other.name
        for word in own.name.words:
            weight = self._words.get(word, 1)
            if weight > _WEAK and (word in own.category or word in other.category or word == own.city):
                weight = _WEAK
            held = own.name.text == name.text or _holds(name.words, name.text, word)
            # A branch is often named after a mall, so it counts only once the name itself has begun to agree.
            if held or (found and word in name.branch) or (name.descriptor and _holds(name.descriptor, "", word)):
                found += weight
            else:
                left, lacking = left + weight, lacking + 1
        return found, left, lacking

    def street(self, a: Place, b: Place) -> float:
        """How much of one street the other address holds. It is 1 if there is nothing to compare."""
        x, y = a.address, b.address
        if x.street == y.street or not (x.street and y.street) or x.landmark != y.landmark:
            return 1
        best = 0.0
        for own, other in ((x.street, y.words), (y.street, x.words)):
            joined, found, whole = "".join(other), 0.0, 0.0
            for word in own:
                weight = self._streets.get(word, 1) if len(word) > 1 else 0.1
                whole += weight
                found += weight * _holds(other, joined, word)
            best = max(best, found / whole)
        return best

    def phone(self, a: Place, b: Place) -> float:
        """1 for a shared number of their own, and less for one that many addresses have."""
        best = 0.1 if a.hotlines and not set(a.hotlines).isdisjoint(b.hotlines) else 0.0
        for ours in a.phones:
            for theirs in b.phones:
                if ours.endswith(theirs) or theirs.endswith(ours):
                    best = max(best, _worth(self._statistics.phones.get(ours[-7:], 1)))
        return best

    def site(self, a: Place, b: Place) -> float:
        """The same for sites."""
        return max([_worth(self._statistics.sites.get(site, 1)) for site in a.sites if site in b.sites], default=0)

    def metres(self, a: Place, b: Place) -> float | None:
        return metres_between(a.point, b.point) if a.point and b.point and self.profile.trust_coordinates else None

    def cities_apart(self, a: Place, b: Place) -> float | None:
        """In metres. It is 0 for one city or if one is not given, and None if they differ by an unknown distance."""
        if a.city in b.city or b.city in a.city or _alike(a.city, b.city) >= 0.85:
            return 0
        return metres_between_cities(self._country, a.given_city, b.given_city)


def _worth(places: int) -> float:
    """The weight of sharing a phone, site or name that occurs at this many addresses."""
    return min(1, 2 / places)


def _contained(a: str, b: str) -> float:
    """How much of the shorter text occurs in the longer, in order."""
    return 1 if a == b else LCSseq.similarity(a, b) / min(len(a), len(b))


@lru_cache(maxsize=4096)  # a name is compared with dozens of others in a row
def _ngrams(name: str) -> frozenset[str]:
    return frozenset(map(str.__add__, f" {name}", f"{name} "))


def _holds(words: tuple[str, ...], joined: str, word: str) -> bool:
    """Whether a word is among others, run together with them or mistyped."""
    if word in words:
        return True
    if len(word) < 4 or word[0].isdigit():
        return False
    if word in joined:
        return True
    start = word[:4]
    for other in words:
        if _alike(word, other) >= 0.8 or (other.startswith(start) and _ENDING.sub("", word) == _ENDING.sub("", other)):
            return True
    return False

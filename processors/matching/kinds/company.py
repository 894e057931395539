"""Companies: places with a name, an address and contacts."""

from collections.abc import Sequence
from functools import cached_property
from math import floor

from processors.matching.features import COMPANY
from processors.matching.matcher import CONFLICT, Comparison, FieldScore, Matcher
from processors.matching.places import Place, read_place
from processors.matching.profiles import profile_of, profiles
from processors.matching.rules import CompanyRules, MatchingRules, Statistics
from processors.matching.scoring.evidence import RARE, Evidence
from processors.matching.scoring.model import Row, Scorer, bundled_model
from processors.matching.scoring.statistics import frequent_words, widespread
from topics.objects import Mention

_COLUMN = {name: n for n, name in enumerate(COMPANY)}
_STREET, _PHONE, _SITE, _NEAR = (_COLUMN[name] for name in ("street_same", "phone_same", "site_same", "near"))
_WORDS, _SHARED, _EXTRA = (_COLUMN[name] for name in ("name_words", "name_shared", "name_extra_both"))
_VENUES, _UNSPACED = _COLUMN["venue_differs"], _COLUMN["name_unspaced"]
_CELLS = 300  # to a degree: about 370 metres
_MOST_SHARED = 2000
_SAME_NAME, _CLOSE_NAME = 0.95, 0.7  # the fit of a mention that gives nothing else to compare


class Companies(Matcher[Place]):
    settings: CompanyRules

    def __init__(self, catalog: str, rules: MatchingRules) -> None:
        super().__init__(catalog, rules)
        self._country, self.settings = catalog.partition("/")[2], rules.company
        self._profile = profile_of(self._country)
        self.scheme = f"company/{self._profile.name}"
        self._regions = {
            scope.removeprefix(f"{catalog}/"): Evidence(self._profile, statistics)
            for scope, statistics in rules.statistics.items()
            if scope.startswith(f"{catalog}/")
        }

    @classmethod
    def variants(cls) -> list[str]:
        return [f"/{code}" for code in profiles()]

    @property
    def threshold(self) -> float:
        return self.settings.thresholds.get(self._country, self.settings.threshold)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.shared(self.settings.model or bundled_model("company"), COMPANY)

    @cached_property
    def _countrywide(self) -> Evidence:
        return Evidence(self._profile, self.rules.statistics.get(self.catalog, Statistics()))

    def evidence(self, a: Place, b: Place) -> Evidence:
        return (a.region == b.region and self._regions.get(a.region)) or self._countrywide

    def read(self, record: Mention) -> Place:
        return read_place(record, self._profile)

    def pair_keys(self, item: Place) -> list[str]:
        street, house = item.address.street, item.address.house
        weak = self._profile.generic_words
        own = [word for word in item.words if word not in weak and word not in item.category] or item.words
        starts = {own[0][:4], own[-1][:4]}
        keys = [f"name {item.name} {item.city}"]
        keys += [f"phone {phone[-7:]}" for phone in item.phones]
        keys += [f"site {site}" for site in item.sites]
        if street:
            road = max(street, key=len)[:6]
            keys.append(f"address {house} {road} {item.city[:3]}")
            keys += [f"street {road} {start}" for start in starts]
            keys += [f"house {house} {own[0][:5]}"] if house else []
        if item.address.postcode:
            keys.append(f"postcode {item.address.postcode} {own[0][:5]}")
        if item.point and self._profile.trust_coordinates:
            # Two grids, half a cell apart, so that few neighbours are parted by both.
            y, x = item.point[0] * _CELLS, item.point[1] * _CELLS
            cells = f"cell {floor(y)} {floor(x)} ", f"cell+ {round(y)} {round(x)} "
            keys += [cell + start for cell in cells for start in starts]
        return keys

    def link_keys(self, item: Place) -> list[str]:
        return [f"name {item.name}", *(f"word {word}" for word in item.words[:4])]

    def copy_key(self, item: Place) -> str:
        """The name and whatever tells a chain's branches apart: the house, or else the contacts and the position."""
        address = item.address
        parts: list[object] = [item.name, item.branch, item.city, "".join(address.street), address.house]
        parts += [address.building, address.unit, address.postcode]
        if not (address.street and address.house):
            parts.append(sorted({phone[-7:] for phone in item.phones}) or [sorted(item.sites), sorted(item.pages)])
            if item.point and self._profile.trust_coordinates:
                parts += [floor(degrees * _CELLS) for degrees in item.point]
        return repr(parts)

    def name_key(self, mention: Place) -> str:
        return f"name {mention.name} {mention.city}" if mention.city else f"name {mention.name}"

    def scores(self, pairs: Sequence[tuple[Place, Place]]) -> list[float]:
        found, at, rows = [CONFLICT] * len(pairs), [], []
        for n, (a, b) in enumerate(pairs):
            evidence = self.evidence(a, b)
            if not evidence.conflict(a, b):
                at.append(n)
                rows.append(evidence.features(a, b))
        below = round(self.threshold * 0.9, 4)
        for n, row, score in zip(at, rows, self._scorer.scores(rows), strict=True):
            found[n] = below if score > below and self._why_uncertain(*pairs[n], row, score) else score
        return found

    def _why_uncertain(self, a: Place, b: Place, row: Row, score: float) -> str | None:
        """Why a pair is uncertain and so kept under the threshold for a person to decide, or None."""
        if not self.settings.doubts:
            return None
        distinctive = row[_WORDS] > 0.8 and row[_SHARED] > 0.4 and self.evidence(a, b).unique(a, b)
        if not (distinctive or row[_STREET] or row[_PHONE] > 0.5 or row[_SITE] > 0.5 or row[_NEAR] > 0.1):
            return "no address, coordinates, or phone or site of their own bears the names out"
        # In pairs of characters one changed letter looks like a word, so there a shared spot outweighs it.
        if row[_EXTRA] >= 0.25 and not (row[_PHONE] or row[_SITE] or (row[_UNSPACED] and row[_NEAR] > 0.1)):
            return "each name has a word of its own, and no phone or site is shared"
        if row[_VENUES]:
            return "the names give different sorts of venue, which may share a building and a phone"
        pinned = row[_PHONE] or (a.address.house and b.address.house)
        if (a.personal or b.personal) and (score < self.settings.personal_threshold or row[_EXTRA] or not pinned):
            return "a profession and a surname need stronger evidence"
        return None

    def compare(self, a: Place, b: Place) -> Comparison:
        evidence = self.evidence(a, b)
        row, conflict = evidence.features(a, b), evidence.conflict(a, b)
        base, shares = self._scorer.contributions(row)
        fields: dict[str, FieldScore] = {}
        for (name, (field, _)), value in zip(COMPANY.items(), row, strict=True):
            entry = fields.setdefault(field, FieldScore(field, 0, {}))
            entry.contribution = round(entry.contribution + shares[name], 4)
            entry.features[name] = round(float(value), 3)
        score, raw = self.scores([(a, b)])[0], self._scorer.scores([row])[0]
        note = self._why_uncertain(a, b, row, raw) if 0 <= score < raw else None
        return Comparison(max(0, score), self.threshold, conflict, note, round(base, 4), list(fields.values()))

    def fits(self, mention: Place, candidates: Sequence[Place], crowded: bool) -> list[float]:
        located = {n: (mention, record) for n, record in enumerate(candidates) if self._both_located(mention, record)}
        scores = dict(zip(located, self.scores(list(located.values())), strict=True))
        return [
            scores[n] if n in scores else 0 if crowded else self._by_name(mention, record)
            for n, record in enumerate(candidates)
        ]

    def _both_located(self, a: Place, b: Place) -> bool:
        points = a.point and b.point and self._profile.trust_coordinates
        return bool(points or (a.address.street and b.address.street) or (a.phones and b.phones))

    def _by_name(self, mention: Place, record: Place) -> float:
        evidence = self.evidence(mention, record)
        if evidence.conflict(mention, record):
            return CONFLICT
        if mention.branch and record.branch and mention.branch != record.branch:
            return 0
        if mention.sites and record.sites and set(mention.sites).isdisjoint(record.sites):
            return 0
        if mention.name == record.name:
            return _CLOSE_NAME if mention.branch and not record.branch else _SAME_NAME
        _, _, words, _, shared, both, either, _ = evidence.names(mention, record)
        close = words > 0.8 and shared > 0.2 and not both and either < 0.1 and mention.numbers == record.numbers
        return _CLOSE_NAME if close else words / 2

    def count(self, items: Sequence[Place]) -> Statistics:
        distinct, words = frequent_words((item.words for item in items), RARE)
        _, street_words = frequent_words((item.address.street for item in items), RARE)
        housed = [item for item in items if item.address.house]
        return Statistics(
            distinct,
            words,
            street_words,
            names=widespread(((i.name, i.address.house) for i in housed), _MOST_SHARED),
            phones=widespread(((p[-7:], i.address.house) for i in housed for p in i.phones), _MOST_SHARED),
            sites=widespread(((s, i.address.house) for i in housed for s in i.sites), _MOST_SHARED),
        )


MATCHER = Companies

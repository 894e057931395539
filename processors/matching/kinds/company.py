"""Companies: places with a name, an address and contacts."""

from collections.abc import Sequence
from functools import cached_property
from math import floor

from msgspec.structs import replace

from processors.matching.features import COMPANY
from processors.matching.matcher import CONFLICT, NEAR_MISS, Comparison, FieldScore, Matcher
from processors.matching.places.names import Name
from processors.matching.places.place import Place, read_place, under_closest_names
from processors.matching.profiles import profile_of, profiles
from processors.matching.rules import CompanyRules, MatchingRules, Statistics
from processors.matching.scoring.conflicts import conflict, is_near_miss
from processors.matching.scoring.doubts import doubt
from processors.matching.scoring.evidence import RARE, Evidence
from processors.matching.scoring.model import Row, Scorer, bundled_model
from processors.matching.scoring.statistics import frequent_words, widespread
from topics.objects import Mention

_CELLS = 300  # to a degree: about 370 metres
_MOST_SHARED = 2000
_SAME_NAME, _CLOSE_NAME = 0.95, 0.7  # the fit of a mention that gives nothing else to compare


class Companies(Matcher[Place]):
    settings: CompanyRules
    leading_share = 0.25

    def __init__(self, catalog: str, rules: MatchingRules) -> None:
        super().__init__(catalog, rules)
        self.country, self.settings = catalog.partition("/")[2], rules.company
        self._profile = profile_of(self.country)
        self.scheme = f"company/{self._profile.name}"
        self._regions = {
            scope.removeprefix(f"{catalog}/"): Evidence(self.country, statistics)
            for scope, statistics in rules.statistics.items()
            if scope.startswith(f"{catalog}/")
        }

    @classmethod
    def variants(cls) -> list[str]:
        return [f"/{code}" for code in profiles()]

    @property
    def threshold(self) -> float:
        return self.settings.thresholds.get(self.country, self.settings.threshold)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.shared(self.settings.model or bundled_model("company"), COMPANY)

    @cached_property
    def _countrywide(self) -> Evidence:
        return Evidence(self.country, self.rules.statistics.get(self.catalog, Statistics()))

    def evidence(self, a: Place, b: Place) -> Evidence:
        return (a.region == b.region and self._regions.get(a.region)) or self._countrywide

    def read(self, record: Mention) -> Place:
        return read_place(record, self._profile)

    def pair_keys(self, item: Place) -> list[str]:
        address = item.address
        road = max(address.street, key=len)[:6] if address.street else ""
        keys = [f"phone {phone[-7:]}" for phone in item.phones] + [f"site {site}" for site in item.sites]
        if road:
            keys.append(f"address {address.house} {road} {item.city[:3]}")
        for name in item.names if item.name.text else item.aliases:
            keys += self._name_keys(name, item, road)
        return keys

    def _name_keys(self, name: Name, item: Place, road: str) -> list[str]:
        address, weak = item.address, self._profile.generic_words
        own = [word for word in name.words if word not in weak and word not in item.category] or name.words
        starts = {own[0][:4], own[-1][:4]}
        keys = [f"name {name.text} {item.city}"]
        if road:
            keys += [f"street {road} {start}" for start in starts]
            keys += [f"house {address.house} {own[0][:5]}"] if address.house else []
        if address.postcode:
            keys.append(f"postcode {address.postcode} {own[0][:5]}")
        if item.point and self._profile.trust_coordinates:
            # Two grids, half a cell apart, so that few neighbours are parted by both.
            y, x = item.point[0] * _CELLS, item.point[1] * _CELLS
            cells = f"cell {floor(y)} {floor(x)} ", f"cell+ {round(y)} {round(x)} "
            keys += [cell + start for cell in cells for start in starts]
        return keys

    def link_keys(self, item: Place) -> list[str]:
        names = [name for name in item.names if name.text]
        return [key for name in names for key in (f"name {name.text}", *(f"word {word}" for word in name.words[:4]))]

    def copy_key(self, item: Place) -> str:
        """The name and whatever tells a chain's branches apart: the house, or else the contacts and the position."""
        address, name = item.address, item.name
        parts = [name.text, name.branch, item.city, "".join(address.street), address.house, address.letter]
        parts += [address.corner, address.unit, address.postcode, *address.buildings, *address.directions]
        parts += address.kinds
        if not (address.street and address.house and name.text):
            parts += sorted({phone[-7:] for phone in item.phones}) or sorted(item.sites + item.pages)
            if item.point and self._profile.trust_coordinates:
                parts += [str(floor(degrees * _CELLS)) for degrees in item.point]
        return "\n".join(parts)

    def name_key(self, mention: Place) -> str:
        return f"name {mention.name.text} {mention.city}" if mention.city else f"name {mention.name.text}"

    def scores(self, pairs: Sequence[tuple[Place, Place]]) -> list[float]:
        found, scored, rows = [CONFLICT] * len(pairs), [], []
        for n, (a, b) in enumerate(pairs):
            if a.aliases or b.aliases:
                a, b = under_closest_names(a, b)
            evidence = self.evidence(a, b)
            if not conflict(evidence, a, b):
                scored.append((n, a, b))
                rows.append(evidence.features(a, b))
            elif is_near_miss(evidence, a, b):
                found[n] = NEAR_MISS
        below = round(self.threshold * 0.9, 4)
        for (n, a, b), row, score in zip(scored, rows, self._scorer.scores(rows), strict=True):
            found[n] = below if score > below and self._doubt(a, b, row, score) else score
        return found

    def _doubt(self, a: Place, b: Place, row: Row, score: float) -> str | None:
        sure = score >= self.settings.personal_threshold
        return doubt(self.evidence(a, b), a, b, row, sure=sure) if self.settings.doubts else None

    def compare(self, a: Place, b: Place) -> Comparison:
        a, b = under_closest_names(a, b)
        evidence = self.evidence(a, b)
        row = evidence.features(a, b)
        base, shares = self._scorer.contributions(row)
        fields = {field: FieldScore(field, round(share, 4), {}) for field, share in shares.items()}
        for (name, (field, _)), value in zip(COMPANY.items(), row, strict=True):
            fields[field].features[name] = round(float(value), 3)
        score, raw = self.scores([(a, b)])[0], self._scorer.scores([row])[0]
        note = self._doubt(a, b, row, raw) if 0 <= score < raw else None
        reason = conflict(evidence, a, b)
        return Comparison(max(0, score), self.threshold, reason, note, round(base, 4), list(fields.values()))

    def continues(self, earlier: Place, later: Place) -> bool:
        """A rename keeps the address, and a move keeps the name. Either keeps a phone or a site of its own."""
        a, b = under_closest_names(earlier, later)
        evidence = self.evidence(a, b)
        if evidence.phone(a, b) == 1 or evidence.site(a, b) == 1:
            if not conflict(evidence, replace(a, name=b.name), b):
                return True
            if a.name.text and b.name.text and evidence.names(a, b)[2] > 0.8:
                return True
        return super().continues(a, b)

    def fits(self, mention: Place, candidates: Sequence[Place], crowded: bool) -> list[float]:
        located = {n: (mention, record) for n, record in enumerate(candidates) if self._both_located(mention, record)}
        scores = dict(zip(located, self.scores(list(located.values())), strict=True))
        return [
            scores[n] if n in scores else 0 if crowded else self._by_name(*under_closest_names(mention, record))
            for n, record in enumerate(candidates)
        ]

    def _both_located(self, a: Place, b: Place) -> bool:
        points = a.point and b.point and self._profile.trust_coordinates
        return bool(points or (a.address.street and b.address.street) or (a.phones and b.phones))

    def _by_name(self, mention: Place, record: Place) -> float:
        evidence, x, y = self.evidence(mention, record), mention.name, record.name
        if conflict(evidence, mention, record):
            return CONFLICT
        if not (x.text and y.text) or (x.branch and y.branch and x.branch != y.branch):
            return 0
        if mention.sites and record.sites and set(mention.sites).isdisjoint(record.sites):
            return 0
        if x.text == y.text:
            return _CLOSE_NAME if x.branch and not y.branch else _SAME_NAME
        _, _, words, _, shared, both, either, _ = evidence.names(mention, record)
        close = words > 0.8 and shared > 0.2 and not both and either < 0.1 and x.numbers == y.numbers
        return _CLOSE_NAME if close and not (x.personal or y.personal) else words / 2

    def count(self, items: Sequence[Place]) -> Statistics:
        distinct, words = frequent_words((item.name.words for item in items), RARE)
        _, street_words = frequent_words((item.address.street for item in items), RARE)
        housed = [(i, i.address.house or i.address.street) for i in items if i.address.house or i.address.landmark]
        return Statistics(
            distinct,
            words,
            street_words,
            names=widespread(((item.name.text, house) for item, house in housed), _MOST_SHARED),
            phones=widespread(((phone[-7:], house) for item, house in housed for phone in item.phones), _MOST_SHARED),
            sites=widespread(((site, house) for item, house in housed for site in item.sites), _MOST_SHARED),
        )


MATCHER = Companies

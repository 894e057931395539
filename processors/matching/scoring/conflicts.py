"""What rules two companies out whatever the model says, and which of those cases are near misses."""

from collections.abc import Collection

from rapidfuzz.distance import Indel

from processors.matching.places.place import Place
from processors.matching.scoring.evidence import Evidence

# In metres.
_SAME_SPOT, _NEXT_DOOR, _ELSEWHERE, _METRO_AREA = 60, 200, 1500, 40_000
_HOUSES_NEXT_DOOR = 10

_alike = Indel.normalized_similarity


def conflict(evidence: Evidence, a: Place, b: Place) -> str | None:
    if a.name.numbers and _differ(a.name.numbers, b.name.numbers):
        return "the numbers in the names differ"
    metres = evidence.metres(a, b)
    if metres is not None and metres <= _SAME_SPOT:
        return None
    x, y, lenient = a.address, b.address, evidence.profile.lenient_addresses
    housed = bool(x.house and y.house)
    if housed and x.house != y.house and not (lenient and _may_be_one_house(evidence, a, b)):
        return "the addresses differ"
    own_phone, street = evidence.phone(a, b) == 1, evidence.street(a, b)
    if not street and not ((lenient and own_phone and not housed) or _in_one_postcode(evidence, a, b)):
        return "the streets differ"
    if street and x.directions and _differ(x.directions, y.directions):
        return "the streets have one name, but are different ones"
    if street and _differ(x.kinds, y.kinds) and not (housed and (own_phone or (metres or _ELSEWHERE) <= _NEXT_DOOR)):
        return "the types of street differ"
    if not (lenient and own_phone):
        if _differ(x.buildings, y.buildings) or _unequal(x.letter, y.letter) or _unequal(x.corner, y.corner):
            return "the buildings differ"
        if metres is not None and metres > (_METRO_AREA if housed else _ELSEWHERE):
            return "the coordinates are far apart"
    if (x.postcode and x.postcode == y.postcode) or (own_phone and housed) or (metres or _METRO_AREA) <= _ELSEWHERE:
        return None
    return _elsewhere(evidence, a, b, housed, lenient and own_phone)


def is_near_miss(evidence: Evidence, a: Place, b: Place) -> bool:
    """Whether a pair with a conflict has one name, and addresses that a slip or a move could explain."""
    x, y = a.address, b.address
    if not (x.house and y.house and a.name.text and _alike(a.name.text, b.name.text, score_cutoff=0.85)):
        return False
    if not (evidence.unique(a, b) and evidence.phone(a, b) == 1):
        if (metres := evidence.metres(a, b)) is None:
            close = abs(int(x.house) - int(y.house)) <= _HOUSES_NEXT_DOOR
        else:
            close = metres <= (_ELSEWHERE if x.house == y.house else _NEXT_DOOR)
        if not close or evidence.street(a, b) < 0.5 or (evidence.cities_apart(a, b) or 0) > _METRO_AREA:
            return False
    return not (_differ(a.name.numbers, b.name.numbers) or _in_other_regions(a, b))


def _elsewhere(evidence: Evidence, a: Place, b: Place, housed: bool, own_phone: bool) -> str | None:
    """One feed may give the suburb and the other the metro area, but namesakes in far cities are two."""
    if _in_other_regions(a, b):
        return "the regions differ"
    apart = evidence.cities_apart(a, b)
    if apart == 0 or (own_phone and apart is None):
        return None
    if housed and (a.city in "".join(b.address.words) or b.city in "".join(a.address.words)):
        return None
    nearby = apart is not None and apart <= _METRO_AREA and not _unequal(a.address.postcode, b.address.postcode)
    return None if nearby and (own_phone or housed) else "the cities differ"


def _may_be_one_house(evidence: Evidence, a: Place, b: Place) -> bool:
    return (evidence.phone(a, b) == 1 and evidence.street(a, b) >= 0.5) or _in_one_postcode(evidence, a, b)


def _in_one_postcode(evidence: Evidence, a: Place, b: Place) -> bool:
    """Two addresses in one postcode may be a corner house or a move, unless there is a sign of a chain."""
    same = a.address.postcode and a.address.postcode == b.address.postcode and evidence.profile.lenient_addresses
    return bool(same and evidence.unique(a, b) and evidence.phone(a, b) in (0, 1))


def _in_other_regions(a: Place, b: Place) -> bool:
    """Only codes are compared, since a region has many names."""
    return a.region != b.region and len(a.region) == len(b.region) == 2 and (a.region + b.region).isascii()


def _differ(a: Collection[str], b: Collection[str]) -> bool:
    """Each has something that the other lacks. What only one of them leaves out is no difference."""
    return bool(a and b and a != b and not (set(a) <= set(b) or set(b) <= set(a)))


def _unequal(a: str, b: str) -> bool:
    return bool(a and b and a != b)

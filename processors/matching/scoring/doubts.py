"""Sorts of pair that are held under the threshold for a person to decide, whatever the model says."""

from processors.matching.features import COMPANY
from processors.matching.places.names import Name
from processors.matching.places.place import Place
from processors.matching.scoring.evidence import Evidence
from processors.matching.scoring.model import Row

_COLUMN = {name: n for n, name in enumerate(COMPANY)}
_STREET, _PHONE, _SITE, _NEAR = (_COLUMN[name] for name in ("street_same", "phone_same", "site_same", "near"))
_WORDS, _SHARED, _EXTRA = (_COLUMN[name] for name in ("name_words", "name_shared", "name_extra_both"))
_VENUES, _UNSPACED = _COLUMN["venue_differs"], _COLUMN["name_unspaced"]
_OTHER_PHONE, _OTHER_SITE = _COLUMN["phone_differs"], _COLUMN["site_differs"]


def doubt(evidence: Evidence, a: Place, b: Place, row: Row, *, sure: bool) -> str | None:
    """`sure` says that the model's score is high enough even for a personal name."""
    x, y = a.name, b.name
    if not (x.text and y.text):
        return None if row[_PHONE] == 1 and row[_STREET] else "a name is a placeholder"
    located = row[_STREET] or row[_PHONE] > 0.5 or row[_SITE] > 0.5 or row[_NEAR] > 0.1
    if not (located or _is_distinctive(evidence, a, b, row)):
        return "no address, coordinates, or phone or site of their own bears the names out"
    # In pairs of characters one changed letter looks like a word, so there a shared spot outweighs it.
    if row[_EXTRA] >= 0.25 and not (row[_PHONE] or row[_SITE] or (row[_UNSPACED] and row[_NEAR] > 0.1)):
        return "each name has a word of its own, and no phone or site is shared"
    if row[_OTHER_PHONE] and row[_OTHER_SITE] and not (_extends(x, y) or _extends(y, x)):
        return "the names are only similar, and the phones and sites differ"
    if row[_VENUES] or (x.descriptor and y.descriptor and not row[_PHONE] and _describe_two(x, y)):
        return "the names give different sorts of venue, which may share a building and a phone"
    if x.personal or y.personal:
        pinned = row[_PHONE] or (a.address.house and b.address.house)
        if not (sure and pinned and _name_one_person(evidence, x, y)):
            return "a profession and a surname need stronger evidence"
    return None


def _is_distinctive(evidence: Evidence, a: Place, b: Place, row: Row) -> bool:
    """A name that few companies would have. One rare word will do if a mall stands in for one of the addresses."""
    if not evidence.unique(a, b):
        return False
    in_a_mall = (a.address.landmark and b.address.house) or (b.address.landmark and a.address.house)
    return row[_WORDS] > 0.8 and row[_SHARED] > (0.3 if in_a_mall else 0.4)


def _extends(long: Name, short: Name) -> bool:
    return short.text in long.text or set(short.words) <= set(long.words)


def _describe_two(x: Name, y: Name) -> bool:
    return set(x.trade_words).isdisjoint(y.trade_words)


def _name_one_person(evidence: Evidence, x: Name, y: Name) -> bool:
    """A letter makes another person, so nothing is taken for a typo. Initials and titles may be left out."""
    profile = evidence.profile
    own, other = (
        [word for word in name.words if word not in profile.professions and word not in profile.generic_words]
        for name in (x, y)
    )
    return "".join(own) == "".join(other) or _abbreviates(own, other) or _abbreviates(other, own)


def _abbreviates(short: list[str], full: list[str]) -> bool:
    return all(word in full or (len(word) == 1 and any(other[0] == word for other in full)) for word in short)

"""A company's record, as its country's profile reads it."""

from functools import lru_cache

import msgspec
from msgspec.structs import replace
from rapidfuzz.distance import Indel

from processors.matching.places.addresses import NOWHERE, Address, read_address
from processors.matching.places.contacts import read_phones, read_sites
from processors.matching.places.names import Name, implied_aliases, read_name
from processors.matching.profiles import LONGEST, MOST, Profile, is_placeholder, lower, pieces
from topics.objects import Mention, aliases_of

_ALIASES = 10
_POSTCODES = ("postal_code", "postcode", "zip", "zip_code")


class Place(msgspec.Struct, gc=False):
    name: Name
    address: Address
    city: str
    given_city: str
    region: str
    phones: tuple[str, ...]
    hotlines: tuple[str, ...]
    sites: tuple[str, ...]
    pages: tuple[str, ...]
    category: tuple[str, ...]
    point: tuple[float, float] | None
    aliases: tuple[Name, ...]

    @property
    def names(self) -> tuple[Name, ...]:
        return self.name, *self.aliases


def read_place(record: Mention, profile: Profile) -> Place:
    city_words, city = _label(record.city or "", profile)
    given = (record.name or "")[:LONGEST]
    name, others = read_name(given, city, profile), implied_aliases(given, profile) + aliases_of(record)
    address = read_address(record.address, city_words, profile) if record.address else NOWHERE
    if record.attributes and not address.postcode:
        address = _with_postcode(address, record)
    phones, hotlines = read_phones(record.phone, profile) if record.phone else ((), ())
    sites, pages = read_sites(record.url, profile) if record.url else ((), ())
    category = _label(" ".join(record.category[:MOST]), profile)[0] if record.category else ()
    return Place(
        name,
        address,
        city,
        (record.city or "")[:LONGEST] if city else "",
        region_name(record.region),
        phones,
        hotlines,
        sites,
        pages,
        tuple(dict.fromkeys(category + name.trade_words)) if name.trade_words else category,
        None if record.lat is None or record.lon is None else (record.lat, record.lon),
        _aliases(others, name, city, profile) if others else (),
    )


def under_closest_names(a: Place, b: Place) -> tuple[Place, Place]:
    """Two places, each under that one of its names which is most like one of the other's."""
    if not (a.aliases or b.aliases):
        return a, b
    pairs = ((x, y) for x in a.names for y in b.names)
    x, y = max(pairs, key=lambda pair: Indel.normalized_similarity(pair[0].text, pair[1].text))
    return replace(a, name=x), replace(b, name=y)


def region_name(region: str | None) -> str:
    return lower(region).strip() if region else ""


@lru_cache(maxsize=20_000)
def _label(text: str, profile: Profile) -> tuple[tuple[str, ...], str]:
    words = [] if is_placeholder(text) else profile.words(lower(text[:LONGEST]))
    words = [word for word in words if word not in profile.legal_forms]
    return pieces(words), "".join(words).removesuffix("市")


def _aliases(given: list[str], name: Name, city: str, profile: Profile) -> tuple[Name, ...]:
    aliases = (read_name(text[:LONGEST], city, profile) for text in given[:_ALIASES])
    return tuple(alias for alias in aliases if alias.text not in ("", name.text))


def _with_postcode(address: Address, record: Mention) -> Address:
    for key in _POSTCODES:
        if type(given := record.attributes.get(key)) in (str, int) and not is_placeholder(text := str(given)[:12]):
            whole = text.partition("-")[0] if len(text) == 10 else text  # ZIP+4
            return replace(address, postcode="".join(filter(str.isalnum, whole.lower())))
    return address

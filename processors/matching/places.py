"""A company's record, read by its country's profile into the pieces that are compared."""

import re
from functools import lru_cache

import msgspec

from processors.matching.profiles import Profile, is_unspaced, lower, pieces
from processors.urls import site_of_host
from topics.objects import Mention

# What lies beyond these limits is kept on the record but not compared, which bounds the cost of a pair.
_LONGEST, _MOST = 300, 6
_DIGITS = re.compile(r"\d+")
_NOT_DIGITS = re.compile(r"\D+")
_ONE_PHONE = re.compile(r"[0-9 ()+-]{5,30}").fullmatch
_PHONES = re.compile(r"[;,|]|(?<=\d{7})/|\s/\s")
_EXTENSION = re.compile(r"(?<=\d)[ ,(]*(?:ext|x|доб|dahili|转)\.? ?\d+\)?", re.IGNORECASE)
_HOUSE = re.compile(r"([0-9]+)([^\W\d]?)").fullmatch
_URL = re.compile(r"(?:[a-z]+://)?(?:www\d?\.)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?([^?#]*)").match


class Address(msgspec.Struct, frozen=True, gc=False):
    street: tuple[str, ...] = ()
    house: str = ""
    building: str = ""  # a letter, корпус or строение
    unit: str = ""
    postcode: str = ""
    text: str = ""


class Place(msgspec.Struct, gc=False):
    name: str  # without legal forms, branch and spaces
    words: tuple[str, ...]
    numbers: tuple[str, ...]
    branch: str
    personal: bool  # a profession and a person's name
    venues: tuple[str, ...]
    parts: tuple[str, ...]
    address: Address
    city: str
    region: str
    phones: tuple[str, ...]
    hotlines: tuple[str, ...]
    sites: tuple[str, ...]
    pages: tuple[str, ...]
    category: tuple[str, ...]
    point: tuple[float, float] | None


_NOWHERE = Address()


def read_place(record: Mention, profile: Profile) -> Place:
    city_words, city = _label(record.city or "", profile)
    words, branch = _name(record, city, profile)
    name = "".join(words)
    phones, hotlines = _phones(record.phone, profile) if record.phone else ((), ())
    sites, pages = _sites(record.url, profile) if record.url else ((), ())
    return Place(
        name,
        pieces(words),
        () if name.isalpha() else tuple(n.lstrip("0") for n in _DIGITS.findall(" ".join(words))),
        branch,
        len(words) <= 4 and not profile.professions.isdisjoint(words),
        tuple(profile.venues.intersection(words)),
        tuple(sorted(set(profile.parts.findall(" ".join((*words, branch)))))) if profile.parts else (),
        _address(record.address, city_words, profile) if record.address else _NOWHERE,
        city,
        region_name(record.region),
        phones,
        hotlines,
        sites,
        pages,
        _label(" ".join(record.category[:_MOST]), profile)[0] if record.category else (),
        None if record.lat is None or record.lon is None else (record.lat, record.lon),
    )


def region_name(region: str | None) -> str:
    return lower(region).strip() if region else ""


@lru_cache(maxsize=20_000)
def _label(text: str, profile: Profile) -> tuple[tuple[str, ...], str]:
    words = [word for word in profile.words(lower(text[:_LONGEST])) if word not in profile.legal_forms]
    return pieces(words), "".join(words).removesuffix("市")


def _name(record: Mention, city: str, profile: Profile) -> tuple[list[str], str]:
    whole = lower((record.name or "")[:_LONGEST])
    text, branch = _cut(profile.branch, whole)
    if profile.legal_pattern:
        text = profile.legal_pattern.sub(" ", text)
    if profile.name_prefix:
        short = profile.name_prefix.sub("", text, 1)
        short = short.removeprefix(city) if is_unspaced(city) else short
        text = short if len(short.strip()) > 1 else text
    words = [word for word in profile.words(text) if word not in profile.legal_forms]
    return words or profile.words(whole) or [whole.strip()], "".join(profile.words(branch)) if branch else ""


def _cut(pattern: re.Pattern[str] | None, text: str) -> tuple[str, str]:
    """The text without a pattern's matches, and what their groups held."""
    held = ""
    while pattern and (found := pattern.search(text)) and found[0].strip():
        held += "".join(filter(None, found.groups()))
        text = f"{text[: found.start()]} {text[found.end() :]}"
    return text, held


def _address(given: str, city: tuple[str, ...], profile: Profile) -> Address:
    text, postcode, house, letter = lower(given[:_LONGEST]).strip(), "", "", ""
    if profile.postcode and (found := profile.postcode.search(text)):
        rest = text[: found.start()] + text[found.end() :]
        if len(found[0].strip()) > 4 or _DIGITS.search(rest):  # four digits alone are the house
            text, postcode = rest, "".join(filter(None, found.groups())).replace(" ", "")
    if profile.ignored:
        text = profile.ignored.sub(" ", text)
    whole = text
    if profile.area:
        text = profile.area.sub(" ", text)
    text, unit = _cut(profile.unit, text)
    text, building = _cut(profile.building, text)
    if profile.numbered_street:
        text = profile.numbered_street.sub(r"\1th ", text)
    if profile.house and (found := profile.house.search(text)):
        house, letter, *_ = *filter(None, found.groups()), ""
        text = f"{text[: found.start()]} {text[found.end() :]}"
    words = profile.words(text)
    if not house and not (words and is_unspaced(words[0])):
        for word in reversed(words) if profile.house_comes_last else words:
            if word[0].isdigit() and (found := _HOUSE(word)):
                house, letter = found.groups()
                words.remove(word)
                break
    words = [word for word in words if word not in profile.street_types]
    street = pieces([word for word in words if word not in city] or words)
    building = "".join(profile.words(letter)) + building if letter else building
    return Address(street, house[:9].lstrip("0"), building, unit, postcode, whole.replace(" ", ""))


def _phones(given: list[str], profile: Profile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Own numbers and hotlines, as digits. They compare by their ends, so 8 and +7 need no rule."""
    own, hotlines = list[str](), list[str]()
    for text in given[:_MOST]:
        for part in (text,) if _ONE_PHONE(text) else _PHONES.split(_EXTENSION.sub("", lower(text[:_LONGEST]))):
            if len(digits := _NOT_DIGITS.sub("", part)) >= 5 and digits.strip(digits[0]):
                (hotlines if profile.hotline and profile.hotline.match(digits) else own).append(digits[-9:])
    return tuple(own[:_MOST]), tuple(hotlines[:_MOST])


def _sites(given: list[str], profile: Profile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    sites, pages = list[str](), list[str]()
    for url in given[:_MOST]:
        if found := _URL(url[:_LONGEST].strip().lower()):
            site, path = found[1] if found[1].count(".") == 1 else site_of_host(found[1]), found[2].rstrip("/")
            if site not in profile.shared_sites:
                sites.append(site)
                pages += [path] if path else []
            elif path:  # on a social network only the page says whose it is
                sites.append(site + path)
    return tuple(sites), tuple(pages)

"""An address, taken apart into street, house and the rest."""

import re
from functools import lru_cache

import msgspec

from processors.matching.profiles import LONGEST, Profile, cut, is_placeholder, is_unspaced, lower, pieces
from processors.text.scripts import romanized

Words = tuple[str, ...]

_NONE: Words = ()
_DIGIT = re.compile(r"\d").search
_BARE_HOUSES = re.compile(r"\b([0-9]+)([^\W\d]?)\b").finditer
_ORDINAL = re.compile(r"([0-9]+)(?:st|nd|rd|th)").fullmatch


class Address(msgspec.Struct, frozen=True, gc=False):
    street: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # of the street and the other parts, such as a mall or a town
    directions: tuple[str, ...] = ()  # with other words that tell streets of one name apart: Great and Little, 1st
    kinds: tuple[str, ...] = ()  # street, avenue and so on
    house: str = ""
    letter: str = ""
    corner: str = ""  # the 2 of 16/2
    buildings: tuple[str, ...] = ()  # корпус and строение, which feeds mix up
    unit: str = ""
    postcode: str = ""
    landmark: bool = False  # `street` is the name of a mall or the like
    text: str = ""


NOWHERE = Address()


def read_address(given: str, city: tuple[str, ...], profile: Profile) -> Address:
    if is_placeholder(given):
        return NOWHERE
    text, postcode = _without_postcode(lower(given[:LONGEST]).strip(), profile)
    if profile.ignored:
        text = profile.ignored.sub(" ", text)
    whole = text
    if profile.area:
        text = profile.area.sub(" ", text)
    units = buildings = corners = marks = _NONE
    if profile.unit:
        text, units = cut(profile.unit, text)
    if profile.building:
        text, buildings = cut(profile.building, text)
    if profile.corner and "/" in text:
        text, corners = cut(profile.corner, text)
    if profile.street_marks:
        text, marks = cut(profile.street_marks, text)
    if profile.numbered_street:
        text = profile.numbered_street.sub(_as_ordinal, text)
    parts, at, house, letter = _split(text, profile)
    directions, kinds, street, words = _read_parts(parts, at, marks, city, profile)
    landmark = False
    if not (house or kinds) and profile.landmark and (found := profile.landmark.subn(" ", text))[1]:
        landmark, street = True, pieces(profile.words(found[0])) or street
    return Address(
        street,
        words,
        directions,
        kinds,
        house[:9].lstrip("0"),
        "".join(profile.words(f"0{letter}"))[1:] if letter else "",
        corners[0] if corners else "",
        buildings,
        "".join(units),
        postcode,
        landmark,
        (romanized(whole) if profile.by_sound else whole).replace(" ", ""),
    )


def _as_ordinal(found: re.Match[str]) -> str:
    return f"{found[1]}th "


def _without_postcode(text: str, profile: Profile) -> tuple[str, str]:
    if profile.postcode and (found := profile.postcode.search(text)):
        rest = text[: found.start()] + text[found.end() :]
        if len(found[0].strip()) > 4 or _DIGIT(rest):  # four digits alone are the house
            return rest, "".join(filter(None, found.groups())).replace(" ", "")
    return text, ""


def _split(text: str, profile: Profile) -> tuple[tuple[str, ...], int | None, str, str]:
    """The parts between the commas without the house, which of them had it, and its number and letter."""
    found = profile.house.search(text) if profile.house else None
    if not (found or is_unspaced(text.lstrip())):
        found = numbers[-1 if profile.house_comes_last else 0] if (numbers := [*_BARE_HOUSES(text)]) else None
    if not found:
        return tuple(text.split(",")), None, "", ""
    (start, end), (house, letter, *_) = found.span(), (*filter(None, found.groups()), "")
    return tuple(f"{text[:start]} {text[end:]}".split(",")), text.count(",", 0, start), house, letter


@lru_cache(maxsize=50_000)  # a street has many houses
def _read_parts(
    texts: tuple[str, ...], at: int | None, marks: Words, city: Words, profile: Profile
) -> tuple[Words, Words, Words, Words]:
    """The street's directions, kinds and name, and the words of all parts."""
    parts = [_with_ordinals_joined(profile.words(text), profile) for text in texts]
    road = _road(parts, at, profile)
    directions, kinds, street = list[str](), list[str](), list[str]()
    for word in (*road, *marks):
        if word in profile.directions:
            directions.append(profile.directions[word])
        elif word in profile.street_kinds:
            kinds.append(profile.street_kinds[word])
        elif word not in profile.street_types:
            street.append(word)
    if not street:  # West Street
        street, directions = directions, []
    directions += [found[1] for word in street if word[0].isdigit() and (found := _ORDINAL(word))]
    others = [word for part in parts if part is not road for word in part if word not in profile.street_types]
    name = pieces([word for word in street if word not in city] or street)
    return tuple(directions), tuple(kinds), name, name + pieces(others) if others else name


def _road(parts: list[list[str]], at: int | None, profile: Profile) -> list[str]:
    """The part that names the street: that of the house, or else the nearest before or after it."""
    if len(parts) == 1:
        return parts[0]
    if at is None:
        ranked = [part for part in parts if not profile.street_types.isdisjoint(part)] + parts
    else:
        ranked = parts[at::-1] + parts[at + 1 :]
    named = (part for part in ranked if any(len(w) > 1 and w not in profile.street_types for w in part))
    return next(named, ranked[0])


def _with_ordinals_joined(words: list[str], profile: Profile) -> list[str]:
    """Twenty-first has been read as "twenty" and "1st"."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in profile.tens and len(word) == 3 and _ORDINAL(word):
            word = profile.tens[joined.pop()] + word
        joined.append(word)
    return joined

"""An address, taken apart into street, house and the rest."""

import re

import msgspec

from processors.matching.profiles import LONGEST, Profile, cut, is_placeholder, is_unspaced, lower, pieces

_DIGIT = re.compile(r"\d").search
_HOUSE = re.compile(r"([0-9]+)([^\W\d]?)").fullmatch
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
    text, units = cut(profile.unit, text)
    text, buildings = cut(profile.building, text)
    text, corners = cut(profile.corner, text)
    text, marks = cut(profile.street_marks, text)
    if profile.numbered_street:
        text = profile.numbered_street.sub(r"\1th ", text)
    parts, at, house, letter = _split(text, profile)
    if profile.tens and not profile.tens.keys().isdisjoint(parts[0]):
        parts[0] = _with_ordinals_joined(parts[0], profile)
    road = _road(parts, at, profile)
    directions, kinds, street = _read_street([*road, *marks], city, profile)
    others = [word for part in parts if part is not road for word in part if word not in profile.street_types]
    landmark = not (house or kinds) and bool(profile.landmark and profile.landmark.search(text))
    if landmark and profile.landmark:
        street = profile.words(profile.landmark.sub(" ", text)) or street
    own = pieces(street)
    return Address(
        own,
        own + pieces(others) if others else own,
        directions,
        kinds,
        house[:9].lstrip("0"),
        "".join(profile.words(f"0{letter}"))[1:] if letter else "",
        corners[0] if corners else "",
        tuple(buildings),
        "".join(units),
        postcode,
        landmark,
        "".join(profile.words(whole)) if profile.descriptors else whole.replace(" ", ""),
    )


def _without_postcode(text: str, profile: Profile) -> tuple[str, str]:
    if profile.postcode and (found := profile.postcode.search(text)):
        rest = text[: found.start()] + text[found.end() :]
        if len(found[0].strip()) > 4 or _DIGIT(rest):  # four digits alone are the house
            return rest, "".join(filter(None, found.groups())).replace(" ", "")
    return text, ""


def _split(text: str, profile: Profile) -> tuple[list[list[str]], int | None, str, str]:
    """The words between the commas without the house, which of those parts had it, and its number and letter."""
    if profile.house and (found := profile.house.search(text)):
        house, letter, *_ = *filter(None, found.groups()), ""
        before = text[: found.start()]
        return list(map(profile.words, f"{before} {text[found.end() :]}".split(","))), before.count(","), house, letter
    parts, step = list(map(profile.words, text.split(","))), -1 if profile.house_comes_last else 1
    if not (parts[0] and is_unspaced(parts[0][0])):
        for at in range(len(parts))[::step]:
            for word in parts[at][::step]:
                if word[0].isdigit() and (found := _HOUSE(word)):
                    parts[at].remove(word)
                    return parts, at, found[1], found[2]
    return parts, None, "", ""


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


def _read_street(
    words: list[str], city: tuple[str, ...], profile: Profile
) -> tuple[tuple[str, ...], tuple[str, ...], list[str]]:
    directions, kinds, street = list[str](), list[str](), list[str]()
    for word in words:
        if word in profile.directions:
            directions.append(profile.directions[word])
        elif word in profile.street_kinds:
            kinds.append(profile.street_kinds[word])
        elif word not in profile.street_types:
            street.append(word)
    if not street:  # West Street
        return (), tuple(kinds), directions
    directions += [found[1] for word in street if word[0].isdigit() and (found := _ORDINAL(word))]
    return tuple(directions), tuple(kinds), [word for word in street if word not in city] or street


def _with_ordinals_joined(words: list[str], profile: Profile) -> list[str]:
    """Twenty-first has been read as "twenty" and "1st"."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in profile.tens and len(word) == 3 and _ORDINAL(word):
            word = profile.tens[joined.pop()] + word
        joined.append(word)
    return joined

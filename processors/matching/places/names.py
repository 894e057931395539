"""A company's name, without what only one feed would add to it."""

import re

import msgspec

from processors.matching.profiles import Profile, cut, is_placeholder, is_unspaced, lower, pieces

_DIGITS = re.compile(r"\d+")
_BRACKETED = re.compile(r"([^(]+)\(([^)]+)\) *").fullmatch


class Name(msgspec.Struct, frozen=True, gc=False):
    text: str = ""  # without legal forms, branch, descriptor and spaces; empty for a placeholder
    words: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    branch: str = ""
    personal: bool = False  # a profession and a person's name
    venues: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    descriptor: tuple[str, ...] = ()  # what a directory adds after a comma, as in "Name, coffee shop"
    trade_words: tuple[str, ...] = ()  # the descriptor, and the words that say what the company does


def read_name(given: str, city: str, profile: Profile) -> Name:
    if is_placeholder(given):
        return Name()
    whole = lower(given)
    text, branches = cut(profile.branch, whole) if profile.branch else (whole, ())
    if profile.legal_pattern:
        text = profile.legal_pattern.sub(" ", text)
    if profile.name_prefix:
        short = profile.name_prefix.sub("", text, 1)
        short = short.removeprefix(city) if is_unspaced(city) else short
        text = short if len(short.strip()) > 1 else text
    words = _own_words(text, profile) or profile.words(whole) or [whole.strip()]
    venues = {word: venue for word in words if (venue := profile.venue_of(word))}
    descriptor = _descriptor(given, text, words, profile) if profile.descriptors and "," in text else ()
    if descriptor:
        words = words[: -len(descriptor)]
    joined = "".join(words)
    return Name(
        joined,
        pieces(words),
        () if joined.isalpha() else tuple(n.lstrip("0") for n in _DIGITS.findall(" ".join(words))),
        "".join(profile.words(" ".join(branches))) if branches else "",
        len(words) <= 6 and not profile.professions.isdisjoint(words),
        tuple(set(venues.values())) if venues else (),
        tuple(sorted(set(parts))) if profile.parts and (parts := profile.parts.findall(whole)) else (),
        descriptor,
        (*descriptor, *venues, *venues.values()) if profile.descriptors and (venues or descriptor) else (),
    )


def implied_aliases(given: str, profile: Profile) -> list[str]:
    """The names within a name: "A / B", and "A (B)" in two alphabets. Also what Latin look-alikes may stand for."""
    if " / " in given:
        return given.split(" / ")
    if given.isascii():
        return [twin] if given.isupper() and (twin := profile.read_look_alikes(given.lower())) else []
    if (found := ")" in given and _BRACKETED(given)) and found[1].isascii() and not is_unspaced(found[2]):
        return [found[2]]
    return []


def _own_words(text: str, profile: Profile) -> list[str]:
    return [word for word in profile.words(text) if word not in profile.legal_forms]


def _descriptor(given: str, text: str, words: list[str], profile: Profile) -> tuple[str, ...]:
    """The words after the last comma, if they describe a company that the words before them name."""
    tail = _own_words(text.rpartition(",")[2], profile)
    describes = given.rpartition(",")[2].strip()[:1].islower() or any(map(profile.venue_of, tail))
    named = not all(word in profile.generic_words or profile.venue_of(word) for word in words[: -len(tail)])
    return tuple(tail) if describes and named and "".join(tail).isalpha() else ()

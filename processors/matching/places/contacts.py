"""Phones and sites, in the forms in which they are compared."""

import re

from processors.matching.profiles import LONGEST, MOST, Profile, lower
from processors.urls import site_of_host
from topics.objects import phone_text

_NOT_DIGITS = re.compile(r"\D+")
_ONE_PHONE = re.compile(r"[0-9 ()+-]{5,30}").fullmatch
_WITHOUT_SIGNS = str.maketrans("", "", " ()+-")
_PHONES = re.compile(r"[;,|]|(?<=\d{7})/|\s/\s")
_EXTENSION = re.compile(r"(?<=\d)[ ,(]*(?:ext|x|доб|dahili|转)\.? ?\d+\)?", re.IGNORECASE)
_URL = re.compile(r"(?:[a-z]+://)?(?:www\d?\.)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?([^?#]*)").match


def read_phones(given: list[str], profile: Profile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Own numbers and hotlines, as digits. They compare by their ends, so 8 and +7 need no rule."""
    own, hotlines = list[str](), list[str]()
    for text in given[:MOST]:
        for digits in (text.translate(_WITHOUT_SIGNS),) if _ONE_PHONE(text) else _numbers_in(text):
            end = digits[-9:]
            if len(end) >= 5 and end.strip(end[0]) and end not in "01234567890":  # else it only fills the field
                (hotlines if profile.hotline and profile.hotline.match(digits) else own).append(end)
    return tuple(own[:MOST]), tuple(hotlines[:MOST])


def _numbers_in(text: str) -> list[str]:
    parts = _PHONES.split(_EXTENSION.sub("", lower(phone_text(text[:LONGEST]))))
    return [_NOT_DIGITS.sub("", part) for part in parts]


def read_sites(given: list[str], profile: Profile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The sites, and the paths of any pages on them."""
    sites, pages = list[str](), list[str]()
    for url in given[:MOST]:
        if found := _URL(url[:LONGEST].strip().lower()):
            site, path = found[1] if found[1].count(".") == 1 else site_of_host(found[1]), found[2].rstrip("/")
            if site not in profile.shared_sites:
                sites.append(site)
                pages += [path] if path else []
            elif path:  # on a social network only the page says whose it is
                sites.append(site + path)
    return tuple(sites), tuple(pages)

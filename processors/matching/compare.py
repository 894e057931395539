"""Blocking keys, and whether two records are one object."""

import re

from rapidfuzz.fuzz import token_set_ratio

from processors.matching.rules import Rules
from processors.text.words import words
from topics.objects import Mention


def plain(text: str | None) -> str:
    return " ".join(words(text or ""))


def name_key(record: Mention) -> str:
    return f"name:{plain(record.name)}"


def contact_keys(record: Mention) -> set[str]:
    phones = (re.sub(r"\D", "", phone)[-7:] for phone in record.phone)
    keys = {f"phone:{digits}" for digits in phones if len(digits) == 7}
    return keys | {f"address:{address}"} if (address := plain(record.address)) else keys


def same_object(a: Mention, b: Mention, rules: Rules) -> bool:
    """For two records that share a phone or an address."""
    return token_set_ratio(plain(a.name), plain(b.name)) >= 100 * rules.name_similarity


def fits(mention: Mention, record: Mention) -> bool:
    """For a mention and a record with one name: nothing that both give disagrees."""
    given = ((mention.kind, record.kind), (mention.country, record.country), (mention.city, record.city))
    return all(plain(ours) == plain(theirs) for ours, theirs in given if ours and theirs)

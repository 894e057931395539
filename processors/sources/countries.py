"""The country of a record that names none."""

import re

import phonenumbers

from processors.sources.rules import SourceRules
from topics.objects import Object

_ENDING = re.compile(r"(?:\w+://)?[^/?#:]*\.([\w-]+)(?:[/?#:]|$)").match


def infer_country(record: Object, rules: SourceRules) -> str | None:
    """Infer the country from an international phone number, else a site's top-level domain, else the source."""
    for phone in record.phone[:5]:
        try:
            country: str | None = phonenumbers.region_code_for_number(phonenumbers.parse(phone))
        except phonenumbers.NumberParseException:
            continue
        if country in phonenumbers.SUPPORTED_REGIONS:
            return country
    for url in record.url[:5]:
        if found := _ENDING(url[:300].strip().lower()):
            country = rules.endings.get(found[1], found[1].upper())
            if country in phonenumbers.SUPPORTED_REGIONS:
                return country
    return rules.countries.get(record.source or "")

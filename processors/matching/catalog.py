"""Catalogs: the sets of objects that are stored and matched apart."""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import Any

from msgspec.structs import replace

from processors.discovery import modules
from processors.matching.country_codes import country_code
from processors.matching.matcher import Matcher
from processors.matching.rules import MatchingRules
from processors.rules import RuleSet
from processors.sources.countries import infer_country
from processors.sources.rules import SourceRules
from topics.objects import Cluster, Mention, Object


def with_country(record: Object, rules: RuleSet) -> Object:
    """A company with its country as a code, inferred if it gave none."""
    if record.kind != "company":
        return record
    country = country_code(record.country) or infer_country(record, rules.get(SourceRules))
    return record if country == record.country else replace(record, country=country)


def catalog_of(record: Object | Cluster) -> str:
    return company_catalog(record.country) if record.kind == "company" else _escaped(record.kind)


@lru_cache(maxsize=1000)
def company_catalog(country: str | None) -> str:
    return f"company/{_escaped(country_code(country) or '')}"


def catalogs_of_mention(mention: Mention) -> list[str] | None:
    """The catalogs that can hold the mention's object, if it says enough. Companies of no known country are in."""
    kind = kind_of(mention)
    if not kind:
        return None
    if kind == "company":
        return [company_catalog(mention.country), company_catalog(None)] if mention.country else None
    return [_escaped(kind)]


def admits(mention: Mention, catalog: str) -> bool:
    if listed := catalogs_of_mention(mention):
        return catalog in listed
    if catalog.startswith("company/"):
        return not mention.country or catalog in (company_catalog(mention.country), company_catalog(None))
    return not kind_of(mention)


class Matchers(dict[str, Matcher[Any]]):
    """The matcher of each catalog, made when first asked for."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules.get(MatchingRules)

    def __missing__(self, catalog: str) -> Matcher[Any]:
        kind = _kinds().get(catalog.partition("/")[0]) or _kinds()["product"]
        matcher = self[catalog] = kind(catalog, self.rules)
        return matcher

    def readers(self, mention: Mention, absent: Collection[str]) -> Iterator[Matcher[Any]]:
        """One matcher for each way in which a catalog that admits the mention, and is not absent, could read it."""
        catalogs = catalogs_of_mention(mention)
        if not catalogs:
            catalogs = [name + variant for name, kind in _kinds().items() for variant in kind.variants()]
        yield from {self[c].scheme: self[c] for c in catalogs if c not in absent and admits(mention, c)}.values()


def kind_of(mention: Mention) -> str | None:
    """Only a company has an address, a phone or a place on the map."""
    located = mention.address or mention.city or mention.phone or mention.lat is not None
    return mention.kind or ("company" if located else None)


def _escaped(name: str) -> str:
    return name.replace("/", "%2F")


@cache
def _kinds() -> dict[str, type[Matcher[Any]]]:
    return {name: module.MATCHER for name, module in modules("processors.matching.kinds").items()}

"""The merged record of a cluster. The companies are made up."""

import pytest

from processors.matching.clustering.merging import merge
from processors.rules import RuleSet
from processors.sources.rules import SourceRules
from topics.objects import read_object
from topics.packing import pack


def merged(*events, priority=()):
    records = [
        read_object({"source": source, "id": "1", "name": "Copper Finch Cafe", "country": "US"} | event)
        for source, event in zip("abcdef", events, strict=False)
    ]
    return merge(records, RuleSet({"sources": {"priority": list(priority)}}).get(SourceRules))


def test_lists_are_united_and_attributes_merged_key_by_key():
    a = {"category": "NAICS 722515", "phone": "+1 503 555 0142", "url": "http://finch.example", "tax": 1, "wifi": "N/A"}
    b = {"category": ["Cafe", "naics 722515"], "phone": ["(503) 555-0142", "503 555 0177"], "tax": 2, "wifi": "free"}
    cluster = merged(a | {"address": "N/A"}, b | {"address": "12 Quarry St", "url": "https://www.finch.example/"})
    assert (cluster.category, cluster.url) == (["NAICS 722515", "Cafe"], ["http://finch.example"])
    assert (cluster.phone, cluster.attributes) == (["+1 503 555 0142", "503 555 0177"], {"tax": 1, "wifi": "free"})
    assert {name for name, origin in cluster.origins.items() if origin.source == "b"} == {
        "address",
        "category.1",
        "phone.1",
        "attributes.wifi",
    }


@pytest.mark.parametrize(
    ("country", "registered", "written"),
    [
        ("US", "COPPER FINCH CAFE LLC", "Copper Finch Cafe"),
        ("US", "Copper Finch, Inc.", "The Copper Finch"),
        ("US", "Unknown", "COPPER FINCH LLC"),
        ("RU", "ООО «Три сугроба»", "Три сугроба"),
        ("TR", "Yedi Martı Ltd. Şti.", "Yedi Martı"),
        ("CN", "青石科技有限公司", "青石科技"),
    ],
)
def test_the_name_is_one_that_people_would_write(country, registered, written):
    cluster = merged(*({"name": name, "country": country} for name in (registered, written)))
    assert (cluster.id, cluster.name, cluster.origins["name"].id) == ("a:1", written, "b:1")


def test_a_source_with_priority_gives_the_name_and_the_others_are_aliases():
    cluster = merged({"name": "COPPER FINCH CAFE LLC"}, {"aliases": "The Finch; Finchs"}, priority=["a"])
    assert (cluster.name, cluster.aliases) == ("COPPER FINCH CAFE LLC", ["Copper Finch Cafe", "The Finch", "Finchs"])


@pytest.mark.parametrize(
    ("said", "closed"),
    [
        ({"closed": True}, True),
        ({"closed": "yes"}, True),
        ({"is_open": 0}, True),
        ({"is_open": "1"}, False),
        ({"is_closed": True}, True),
        ({"business_status": "CLOSED_PERMANENTLY"}, True),
        ({"business_status": "CLOSED_TEMPORARILY"}, False),
        ({"attributes": {"operating_status": "permanently_closed"}}, True),
        ({"closed": "Mondays"}, False),
    ],
)
def test_feeds_say_in_several_ways_that_a_company_has_closed(said, closed):
    assert merged(said).closed is closed


def test_the_most_trusted_member_that_says_either_decides_on_closing():
    events = {}, {"is_open": 1}, {"closed": True}
    by_default, by_priority = merged(*events), merged(*events, priority=["a", "b"])
    assert (by_default.closed, by_default.origins["closed"].source) == (True, "c")
    assert (by_priority.closed, by_priority.origins["closed"].source) == (False, "b")


def test_a_cluster_stays_small_enough_for_one_message():
    large = ({f"{n}-{key}": "x" * 10_000 for key in range(15)} for n in range(6))
    assert 150_000 < len(pack(merged(*large))) < 400_000

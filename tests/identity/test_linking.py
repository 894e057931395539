"""The catalogs and mentions here are made up and model-labelled."""

import pytest

from ops.batch.matching import fitted
from ops.bench.harness.companies import companies
from processors.matching.kinds.company import Companies
from processors.rules import RuleSet
from topics.objects import read_mention, read_object

PRODUCTS = {
    "phone-13": "Orbit Phone 13 128GB Black",
    "phone-14": "Orbit Phone 14 128GB Black",
    "phone-14-big": "Orbit Phone 14 256GB Black",
    "tablet": "Orbit Slate S21",
    "tablet-plus": "Orbit Slate S21+",
    "kettle": "Heron Electric Kettle Steel - HK2040S",
    "toaster": "Heron Two Slot Toaster - HT7715",
    "soap-1": "Мыло жидкое Сугроб Лимон, 1 л",
    "soap-5": "Мыло жидкое Сугроб Лимон, 5 л",
    "atlas": "Quarry Road Atlas 2023",
}
CARS = {
    "camry-7": {"make": "Toyota", "model": "Camry", "generation": "XV50", "year_from": 2011, "year_to": 2017},
    "camry-8": {"make": "Toyota", "model": "Camry", "generation": "XV70", "year_from": 2017},
    "niva": {"make": "Lada", "model": "Niva", "aliases": ["2121", "4x4"]},
    "cruiser": {"make": "Toyota", "model": "Land Cruiser", "years": "2007-2021"},
    "prado": {"make": "Toyota", "model": "Land Cruiser Prado", "years": "2009-2023"},
    "2008": {"make": "Peugeot", "model": "2008", "years": "2013-2019"},
}
COMPANIES = {
    "quarry": {"name": "Lantern Bakery", "address": "12 Quarry St", "city": "Portland", "country": "US"},
    "alder": {"name": "Lantern Bakery", "address": "480 Alder Ave", "city": "Portland", "country": "US"},
    "salem": {"name": "Lantern Bakery", "address": "3 Mill St", "city": "Salem", "country": "US"},
    "herons": {"name": "Two Herons", "city": "Salem", "country": "US"},
    "herons-bikes": {"name": "Two Herons Bicycle Repair", "city": "Salem", "country": "US"},
    "abroad": {"name": "Two Herons", "city": "Salem", "country": "IN"},
    "east": {
        "name": "Copper Finch",
        "address": "210 East 84th St",
        "city": "New York",
        "country": "US",
        "aliases": "Finchs",
    },
}


@pytest.fixture(scope="module")
def link():
    events = [{"id": key, "kind": "product", "name": name} for key, name in PRODUCTS.items()]
    events[5]["aliases"] = ["Quickboil"]
    events += [{"id": key, "kind": "car", "name": f"{car['make']} {car['model']}", **car} for key, car in CARS.items()]
    events += [{"id": key, **fields} for key, fields in COMPANIES.items()]
    batch, heads = fitted(list(map(read_object, events)), RuleSet())
    return lambda **fields: batch.link(read_mention(fields), heads)[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("orbit phone 13 (128 GB, black)", "phone-13"),
        ("Orbit Phone 14 256 GB", "phone-14-big"),
        ("Orbit Phone 15 128GB Black", None),
        ("Orbit Phone 14", None),
        ("orbit slate s21", "tablet"),
        ("Orbit Slate S21 Plus", "tablet-plus"),
        ("Orbit Phone 13+ 128GB Black", None),
        ("Heron HK-2040S kettle", "kettle"),
        ("Heron Electric Kettle Steel - HK3100S", None),
        ("Сугроб Лимон мыло жидкое 5000 мл", "soap-5"),
        ("Мыло жидкое Сугроб Лимон, 2 л", None),
        ("Quarry Road Atlas 2024", None),
    ],
)
def test_model_numbers_years_and_sizes_must_agree(link, name, expected):
    assert link(name=name, kind="product") == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Toyota Camry 2014", "camry-7"),
        ("Тойота Камри 2.5 2021", "camry-8"),
        ("Camry XV70", "camry-8"),
        ("Toyota Camry XV40", None),
        ("Toyota Camry", None),
        ("Toyota Camry 2017", None),
        ("Toyota Camry 2005", None),
        ("ВАЗ 2121", "niva"),
        ("Лада Нива 1999", "niva"),
        ("Toyota Land Cruiser 2015", "cruiser"),
        ("Toyota Land Cruiser Prado 2015", "prado"),
        ("Toyota Land Cruiser Prado 2008", None),
        ("Пежо 2008 2015", "2008"),
    ],
)
def test_a_car_is_found_by_alias_generation_and_year(link, name, expected):
    assert link(name=name, kind="car") == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"name": "Lantern Bakery", "city": "Salem"}, "salem"),
        ({"name": "Lantern Bakery", "city": "Portland"}, None),
        ({"name": "Lantern Bakery", "city": "Eugene"}, None),
        ({"name": "The Lantern Bakery", "address": "480 Alder Avenue"}, "alder"),
        ({"name": "Lantern Bakery", "address": "9 Mill St", "city": "Salem"}, None),
        ({"name": "Two Herons", "country": "US"}, "herons"),
        ({"name": "Two Herons", "city": "Salem"}, None),
        ({"name": "Copper Finch", "address": "210 West 84th St"}, None),
        ({"name": "Copper Finch", "address": "210 84th Street"}, "east"),
        ({"name": "Finch's", "city": "NYC", "country": "United States"}, "east"),
        ({"name": "Quickboil", "kind": "product"}, "kettle"),
        ({"name": "Toyota Camry 2014"}, "camry-7"),
    ],
)
def test_a_mention_that_fits_two_objects_stays_unlinked(link, fields, expected):
    assert link(**fields) == expected


def test_stopping_at_a_leading_candidate_keeps_every_link_of_a_full_comparison(monkeypatch):
    def links():
        batch, heads = fitted([read_object(event) for event in events], RuleSet())
        return [batch.link(mention, heads)[0] for mention in mentions]

    events = list(companies(1500, 1))
    shown = (("name", "address", "city", "country"), ("name", "city"), ("name", "phone", "country"))
    mentions = [read_mention({k: event[k] for k in shown[n % 3] if k in event}) for n, event in enumerate(events)]
    quick = links()
    monkeypatch.setattr(Companies, "leading_share", 0)
    full = [(one, other) for one, other in zip(links(), quick, strict=True) if one]
    assert len(full) > 900 and all(one == other for one, other in full)

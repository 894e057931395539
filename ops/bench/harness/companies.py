"""Seeded company feeds from four countries, which overlap and disagree as real ones do."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

_SOURCES = ("maps", "registry", "guide", "web")
_PER_CITY = 4000


@dataclass(frozen=True)
class _Country:
    code: str
    syllables: list[str]
    trades: list[str]
    names: tuple[str, ...]
    addresses: tuple[str, ...]
    phones: tuple[str, ...]


def _syllables(consonants: str, vowels: str, ends: str) -> list[str]:
    return [c + v + end for c in consonants for v in vowels for end in ("", *ends)]


_COUNTRIES = (
    _Country(
        "US",
        _syllables("bcdfghklmnprstvw", "aeiou", "nrl"),
        "Bakery Dental Motors Pharmacy Grill Salon Hardware Books Fitness Laundry Florist Insurance".split(),
        ("{0} {1}", "{0} {1} LLC", "The {0} {1}", "{0}"),
        ("{1} {0} Street", "{1} {0} St", "{1} {0} St., Suite {2}"),
        ("+1 {0} {1}", "({0}) {1}"),
    ),
    _Country(
        "RU",
        _syllables("бвгдзклмнпрстфхш", "аеиоу", "нрл"),
        "Аптека Кафе Автосервис Пекарня Стоматология Салон Магазин Ателье Гостиница Столовая".split(),
        ("{1} «{0}»", "ООО {0}", "{0}, {1}", "{0}"),
        ("улица {0}, дом {1}", "ул. {0}, {1}", "{0} ул., д. {1}, офис {2}"),
        ("+7 {0} {1}", "8 ({0}) {1}"),
    ),
    _Country(
        "TR",
        _syllables("bçdgklmnprsştvyz", "aeıiöü", "nrl"),
        "Eczanesi Lokantası Kuaför Market Fırını Otomotiv Emlak Kırtasiye Mobilya Pastanesi".split(),
        ("{0} {1}", "{0} {1} Ltd. Şti.", "{0}"),
        ("{0} Caddesi No: {1}", "{0} Cad. {1}", "Merkez Mah. {0} Cd. No:{1} Kat:{2}"),
        ("+90 {0} {1}", "0{0} {1}"),
    ),
    _Country(
        "CN",
        [chr(0x5400 + 7 * n) for n in range(900)],
        "面馆 药房 超市 酒店 书店 茶楼 五金 花店 诊所 洗衣".split(),
        ("{0}{1}", "{0}{1}有限公司", "{0}{1}（总店）"),
        ("{0}路{1}号", "城东区{0}路{1}号", "{0}路{1}号{2}楼"),
        ("+86 {0} {1}", "0{0}-{1}"),
    ),
)


class _City(NamedTuple):
    name: str
    area_code: int
    lat: float
    lon: float
    streets: list[str]


class _Brand(NamedTuple):
    name: str
    trade: str
    phone: tuple[int, int]
    site: str


def companies(count: int, seed: int) -> Iterator[dict[str, Any]]:
    """Object events. A company has one to four records, and one in ten is a branch of a chain."""
    return (event for _, event in labelled_companies(count, seed))


def labelled_companies(count: int, seed: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """The same events, each with the number of its real company."""
    return islice(_endless(random.Random(seed), count), count)


def _endless(rng: random.Random, count: int) -> Iterator[tuple[int, dict[str, Any]]]:
    towns = max(2, count // _PER_CITY // len(_COUNTRIES))
    cities = {c.code: [_city(rng, c) for _ in range(towns)] for c in _COUNTRIES}
    chains = {c.code: [_brand(rng, c, 800) for _ in range(20 * towns)] for c in _COUNTRIES}
    for company in range(count):
        country = rng.choice(_COUNTRIES)
        city, known = rng.choice(cities[country.code]), chains[country.code]
        # A few chains have most of the branches.
        brand = known[int(len(known) * rng.random() ** 3)] if rng.random() < 0.1 else None
        brand = brand or _brand(rng, country, city.area_code)
        street, house = rng.choice(city.streets), 1 + int(150 * rng.random() ** 2)
        lat, lon = city.lat + rng.random() / 10, city.lon + rng.random() / 10
        for source in rng.sample(_SOURCES, rng.choice((1, 1, 1, 1, 1, 1, 2, 2, 3, 4))):
            name = _mistype(rng, brand.name) if rng.random() < 0.1 else brand.name
            event: dict[str, Any] = {"source": source, "id": str(company), "country": country.code, "city": city.name}
            event["name"] = rng.choice(country.names).format(name, brand.trade)
            if rng.random() < 0.95:
                event["address"] = rng.choice(country.addresses).format(street, house, 1 + company % 9)
            if rng.random() < 0.75:
                phone = brand.phone if rng.random() < 0.9 else (city.area_code, _number(rng))
                event["phone"] = rng.choice(country.phones).format(*phone)
            if rng.random() < 0.3:
                event["url"] = f"https://{brand.site}/"
            if rng.random() < 0.7:
                event["category"] = brand.trade.lower()
            if rng.random() < 0.5:
                event["lat"], event["lon"] = round(lat + rng.random() / 4000, 6), round(lon + rng.random() / 4000, 6)
            yield company, event


def _word(rng: random.Random, country: _Country, syllables: int) -> str:
    return "".join(rng.choices(country.syllables, k=syllables)).capitalize()


def _number(rng: random.Random) -> int:
    return 2_000_000 + int(7_999_999 * rng.random())


def _city(rng: random.Random, country: _Country) -> _City:
    streets = [_word(rng, country, 2) for _ in range(150)]
    return _City(_word(rng, country, 3), rng.randint(201, 799), rng.uniform(25, 60), rng.uniform(20, 120), streets)


def _brand(rng: random.Random, country: _Country, area_code: int) -> _Brand:
    name = _word(rng, country, rng.choice((2, 3, 3)))
    return _Brand(name, rng.choice(country.trades), (area_code, _number(rng)), f"w{rng.getrandbits(40):x}.example")


def _mistype(rng: random.Random, name: str) -> str:
    at = rng.randrange(1, len(name))
    return name[:at] + name[at + 1 :] if len(name) > 4 else name

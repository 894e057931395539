"""Pairs for each country's rules. They are made up and model-labelled."""

import pytest

from ops.batch.matching import fitted
from processors.matching.catalog import with_country
from processors.matching.places.place import read_place
from processors.matching.profiles import profile_of
from processors.rules import RuleSet
from topics.objects import read_object

SAME = {
    "legal form": ("RU", "ООО «Три сугроба»|ул. Лесная, 14", "Три сугроба|улица Лесная, дом 14"),
    "legal form in full": ("RU", "Общество с ограниченной ответственностью Якорь|Речная 3", "Якорь|ул. Речная, д. 3"),
    "ё and е": ("RU", "Зелёный ёж|Берёзовая ул., 7", "Зеленый еж|ул. Березовая, 7"),
    "Latin look-alikes": ("RU", "OOO TPAKTOP|пр-т Мира, 9", "Трактор|проспект Мира, 9"),
    "корпус": ("RU", "Якорь|Речная ул., д. 5, корпус 2", "Якорь|ул. Речная 5к2"),
    "строение": ("RU", "Якорь|Речная ул., 5 стр. 1", "Якорь|Речная, дом 5, строение 1"),
    "floor and office": ("RU", "Якорь|Речная ул., 5, 3 этаж, офис 12", "Якорь|Речная ул., 5, оф. 7"),
    "a number in the street": ("RU", "Якорь|ул. 8 Марта, 5", "Якорь|улица 8 Марта, дом 5"),
    "8 and +7": ("RU", "Три сугроба||8 (843) 000-12-34", "Три сугроба||+7 843 0001234"),
    "own category": ("RU", "Кафе Ромашка|Речная, 5|8 843 0001234", "Ресторан «Ромашка»|Речная 5|+78430001234"),
    "dotless i": ("TR", "IŞIK KIRTASİYE|Moda Cad. 27", "Işık Kırtasiye|Moda Caddesi No: 27"),
    "no marks": ("TR", "Çağdaş Göz Ünlü|Şair Sok. 4", "Cagdas Goz Unlu|Sair Sokak No:4"),
    "spaces": ("TR", "Yedi Martı|Moda Cad. 27", "Yedimartı Ltd. Şti.|Moda Cd. No 27"),
    "hyphens": ("TR", "Öz-Ka Yapı|Moda Cad. 27", "Özka Yapı San. ve Tic. A.Ş.|Moda Cad. 27/3"),
    "mahalle": ("TR", "Yedi Martı|Caferağa Mah. Moda Cad. No:27 Kat:2", "Yedi Martı|Moda Caddesi 27"),
    "no house": ("TR", "Yedi Martı Lokantası|Caferağa Mah. Moda Cad.", "Yedi Martı Lokantası|Moda Caddesi No: 27"),
    "a lawyer": ("TR", "Av. Deniz Yılmaz|Moda Cad. 27|0216 000 45 67", "Avukat Deniz Yılmaz|Moda Cd. 27|2160004567"),
    "full width": ("CN", "ＡＢＣ青石书店|文三路８８号", "ABC青石书店|文三路88号"),
    "branch": ("CN", "青石巷面馆（文三路店）|文三路88号", "青石巷面馆|文三路88号"),
    "district": ("CN", "杭州市西湖区青石科技有限公司|浙江省杭州市西湖区文三路88号", "青石科技|文三路88号"),
    "suffix and suite": ("US", "Lantern Bakery LLC|12 North Quarry Street, Suite 2", "Lantern Bakery|12 N Quarry St"),
    "a direction left out": ("US", "Lantern Bakery|12 North Quarry Street", "Lantern Bakery|12 Quarry"),
    "an ordinal in words": ("US", "Lantern Bakery|7 Forty-Second Street", "Lantern Bakery|7 42nd St"),
    "endings": ("US", "Heron Brewing|12 Quarry St", "Heron Brewery|12 Quarry St"),
    "a mall before the street": (
        "US",
        "Lantern Bakery|Heron Mall, 12 Quarry St",
        "Lantern Bakery|12 Quarry St, Salem, OR",
    ),
    "two names in one": ("US", "Lantern Bakery / Rooftop Nine|12 Quarry St", "Rooftop Nine|12 Quarry St"),
    "an initial": (
        "US",
        "Dr. Ada Q. Tarnwick|12 Quarry St|503 555 0142",
        "Ada Tarnwick, DDS|12 Quarry St|503 555 0142",
    ),
    "two alphabets": ("RU", "Вай Тай, салон массажа|Речная, 5", "Wai Thai|Rechnaya st., 5"),
    "two alphabets elsewhere": ("KZ", "Зимородок|Абая 19", "Zimorodok|Abaya 19"),
    "a descriptor": ("RU", "Сугроб, сеть кофеен|Речная, 5 ст2", "Кофейня Сугроб|ул. Речная, д. 5, стр. 2"),
    "владение": ("RU", "Якорь|Речное шоссе, вл1", "Якорь|Речное ш., 1"),
    "a corner house": ("RU", "Якорь|Речная, 16/2", "Якорь|Речная, 16"),
    "корпус for строение": ("RU", "Якорь|Речная, 16 к1", "Якорь|Речная ул., 16, стр. 1"),
    "a mall for an address": ("RU", "Зимородок|ТЦ «Сугроб»", "Зимородок, ресторан|Речная, 16"),
    "a public body": ("RU", "ГБУЗ Городская поликлиника N7|Речная, 5", "Поликлиника № 7|Речная, 5"),
    "a phone as a float": ("RU", "Три сугроба||78430001234.0", "Три сугроба||+7 843 000-12-34"),
    "traditional": ("CN", "青石書店|東風路18號", "青石书店|东风路18号"),
}

DISTINCT = {
    "numbered schools": ("US", "School 5|12 Quarry St|503 555 0142", "School 15|12 Quarry St|503 555 0142"),
    "numbered in Russian": ("RU", "Школа №5|Речная, 5", "Школа № 15|Речная, 5"),
    "one street": ("RU", "Якорь|ул. Речная, 5|8 800 000-12-34", "Якорь|ул. Речная, 50|8 800 000-12-34"),
    "one phone": ("US", "Lantern Bakery|12 Quarry St|503 555 0142", "Lantern Bakery|480 Alder Ave|503 555 0142"),
    "корпуса": ("RU", "Якорь|Речная, 5 корп. 1", "Якорь|Речная, 5 корп. 2"),
    "one house number": ("RU", "Якорь|ул. Речная, 5", "Якорь|ул. Лесная, 5"),
    "neighbours": ("RU", "Аптека Якорь|Речная, 5", "Аптека Сугроб|Речная, 5"),
    "short words": ("TR", "As Yapı|Moda Cad. 27|0216 000 45 67", "Öz Yapı|Moda Cad. 27|0216 000 99 11"),
    "numbered streets": ("TR", "Yedi Martı|1453. Sokak No: 5", "Yedi Martı|1071. Sokak No: 5"),
    "one mahalle": ("TR", "Yedi Martı|Caferağa Mah. Moda Cad.", "Yedi Martı|Caferağa Mah. Şair Sok."),
    "two lawyers": ("TR", "Av. Deniz Yılmaz|Moda Cad. 27|02160004567", "Av. Ece Yılmaz|Moda Cad. 27|02160004567"),
    "profession and surname": ("TR", "Terzi Yılmaz|Moda Cad.", "Terzi Yılmaz|Moda Caddesi"),
    "branches": ("CN", "青石巷面馆(文三路店)|文三路88号|400-000-8866", "青石巷面馆(湖滨店)|湖滨路12号|400-000-8866"),
    "east and west": ("US", "Lantern|210 East 84th Street|503 555 0142", "Lantern|210 W 84th St|503 555 0142"),
    "quadrants": ("US", "Lantern Bakery|12 Quarry St NW", "Lantern Bakery|12 Quarry St SE"),
    "directions elsewhere": ("CA", "Lantern Bakery|12 Quarry St North", "Lantern Bakery|12 Quarry St South"),
    "street and avenue": ("US", "Lantern Bakery|40 Linden St, OR 97301", "Lantern Bakery|40 Linden Ave, OR 97301"),
    "only the town is shared": ("US", "Lantern|12 Quarry St, Salem, OR", "Lantern|12 Alder St, Salem, OR"),
    "great and little": ("RU", "Якорь|Б. Речная ул., 5", "Якорь|Малая Речная, 5"),
    "first and second": ("RU", "Якорь|1-я Речная ул., 5", "Якорь|Речная 2-я, 5"),
    "street and lane": ("RU", "Якорь|улица Мира, 5", "Якорь|переулок Мира, 5"),
    "cadde and sokak": ("TR", "Yedi Martı|Moda Cad. 27", "Yedi Martı|Moda Sok. 27"),
    "东 and 西": ("CN", "青石书店|解放东路88号", "青石书店|解放西路88号"),
    "placeholders": ("US", "Unknown|N/A|000-000-0000", "Unknown|N/A|000-000-0000"),
    "a placeholder for an address": ("TR", "Berber|belirtilmemiş", "Berber|belirtilmemiş"),
    "a letter apart": (
        "US",
        "Dr. Jon Tarnwick|12 Quarry St|503 555 0142",
        "Dr. Jan Tarnwick|12 Quarry St|503 555 0142",
    ),
    "two trades under one name": ("RU", "Метеор, бассейн|Речная, 5", "Метеор, кафе|Речная, 5"),
}


def record(key, country, line, **fields):
    given = {name: value for name, value in zip(("name", "address", "phone"), line.split("|"), strict=False) if value}
    return read_object({"id": key, "country": country, **given, **fields})


def clusters(*records):
    return len(set(fitted(records, RuleSet())[1].values()))


@pytest.mark.parametrize("case", SAME)
def test_two_ways_to_write_one_company_are_one(case):
    country, a, b = SAME[case]
    assert clusters(record("a", country, a), record("b", country, b)) == 1


@pytest.mark.parametrize("case", DISTINCT)
def test_two_companies_that_look_alike_stay_apart(case):
    country, a, b = DISTINCT[case]
    assert clusters(record("a", country, a), record("b", country, b)) == 2


def test_one_address_in_two_cities_is_two_places():
    line = "Якорь|ул. Речная, 5"
    assert clusters(record("a", "RU", line, city="Казань"), record("b", "RU", line, city="Пермь")) == 2


@pytest.mark.parametrize(("country", "expected"), [("RU", 1), ("TR", 2)])
def test_coordinates_join_records_only_where_they_are_trusted(country, expected):
    a, b = (record(key, country, "Sugrob", lat=41.0001 + n / 1e4, lon=29.0001) for n, key in enumerate("ab"))
    assert clusters(a, b) == expected


def test_countries_are_matched_apart():
    assert clusters(*(record(code, code, "Lantern Bakery|12 Quarry St|503 555 0142") for code in ("US", "CA"))) == 2


def test_turkish_names_keep_their_shortest_words():
    assert read_place(record("a", "TR", "A 1 Öz As Yapı"), profile_of("TR")).name.words == (
        "a",
        "1",
        "oz",
        "as",
        "yapi",
    )


@pytest.mark.parametrize(
    ("fields", "country"),
    [
        ({"phone": "+90 216 338 45 67"}, "TR"),
        ({"url": "https://якорь.рф/"}, "RU"),
        ({"url": "lantern.io", "source": "registry"}, "US"),
        ({"country": "Россия"}, "RU"),
        ({"phone": "555 0142"}, None),
    ],
)
def test_a_missing_country_comes_from_the_phone_site_or_source(fields, country):
    rules = RuleSet({"sources": {"countries": {"registry": "US"}}})
    assert with_country(read_object({"id": "1", "name": "x", **fields}), rules).country == country


@pytest.mark.parametrize(
    ("name", "code"),
    [("Germany", "DE"), ("Deutschland", "DE"), ("Германия", "DE"), ("DEU", "DE"), ("U.S.A.", "US"), ("UK", "GB"),
     ("Turkey", "TR"), ("Türkiye", "TR"), ("中國", "CN"), ("Russia", "RU"), ("Narnia", "NARNIA"), ("N/A", None)],
)  # fmt: skip
def test_a_countrys_names_give_its_code(name, code):
    assert with_country(read_object({"id": "1", "name": "x", "country": name}), RuleSet()).country == code


@pytest.mark.parametrize(
    ("country", "a", "b", "expected"),
    [
        ("DE", {"city": "München"}, {"city": "Munich"}, 1),
        ("RU", {"city": "г. Москва"}, {"city": "Moscow"}, 1),
        ("US", {"city": "Beaverton"}, {"city": "Portland"}, 1),
        ("US", {"city": "Tarnwick", "zip": "97301-1234"}, {"city": "Salem", "postal_code": 97301}, 1),
        ("US", {"city": "Tarnwick", "lat": 45, "lon": -123}, {"city": "Salem", "lat": 45.002, "lon": -123}, 1),
        ("US", {"city": "Tarnwick"}, {"city": "Salem"}, 2),
        ("US", {"city": "Denver"}, {"city": "Boston"}, 2),
        ("US", {"city": "Portland", "region": "OR"}, {"city": "Portland", "region": "ME"}, 2),
        ("US", {"city": "Portland", "lat": 45.5, "lon": -122.7}, {"city": "Portland", "lat": 43.7, "lon": -70.3}, 2),
    ],
)
def test_a_suburb_or_another_name_is_the_same_city_and_a_far_one_is_not(country, a, b, expected):
    line = "Lantern Bakery|12 Quarry St"
    assert clusters(record("a", country, line, **a), record("b", country, line, **b)) == expected


def test_rivals_in_one_mall_stay_apart():
    a = record("a", "US", "Noodleking|27 Mall Road|503 555 0142", url="noodleking.example")
    assert clusters(a, record("b", "US", "Noodle Kind|27 Mall Road|503 555 0177", url="noodlekind.example")) == 2


def test_an_alias_counts_as_a_name():
    registered = record("a", "US", "Tarnwick Holdings LLC|12 Quarry St", aliases=["Lantern Bakery"])
    assert clusters(registered, record("b", "US", "Lantern Bakery|12 Quarry St")) == 1


@pytest.mark.parametrize(
    ("given", "read"), [(78430001234.0, ["78430001234"]), ("7.8430001234E+10", ["78430001234"]), ("7.843E+10", [])]
)
def test_a_phone_that_became_a_float_is_read_unless_it_has_lost_digits(given, read):
    found = read_object({"id": "1", "name": "x", "phone": given})
    assert (found.phone, bool(found.warnings)) == (read, not read)

"""The manual's command for each service's export, on made-up files with that export's columns."""

import re
import shlex
from pathlib import Path

import pytest

from ops.cli import run
from tests.support.systems import ROOT, LocalSystem

MANUAL = (ROOT / "docs/publishing.md").read_text("utf-8").partition("### Exports of other services")[2]
COMMANDS = {shlex.split(line)[3]: line for line in re.findall(r"`(molva publish [^`]+)`", MANUAL.partition("\n#")[0])}

EXPECTED = {
    "yelp_academic_dataset_business.json": [
        {"id": "yelp:b1", "category": ["Restaurants", "Beer, Wine & Spirits", "American (New)"], "closed": True},
        {"name": "Birch Grill", "closed": False, "attributes": {"BikeParking": "True"}},
    ],
    "yelp_academic_dataset_review.json": [
        {"rating": 3, "helpful": 2, "author_id": "u1", "published_at": "2018-07-07T22:09:11Z", "object": {"id": "b1"}}
    ],
    "Hotel_Reviews.csv": [
        {"rating": 4.6, "best": 10, "pros": None, "cons": "The lift was out", "published_at": "2017-08-03T00:00:00Z"},
        {"cons": None, "object": {"name": "Hotel Alder", "address": "2 Quay Street Leiden Netherlands", "lat": 52.16}},
    ],
    "tripadvisor_reviews.csv": [{"rating": 40, "best": 50, "published_at": "2024-03-04T00:00:00Z"}],
    "trustpilot.json": [
        {"id": "trustpilot:t1", "author": "Guest 1", "reply": "Thank you for telling us.", "helpful": 3},
        {"id": "trustpilot:t2", "author_id": "c2", "published_at": "2024-05-04T10:00:00Z", "reply": None},
    ],
    "amazon_reviews.json": [{"title": "Sturdy", "rating": 5, "published_at": "2025-05-12T00:00:00Z"}, {"rating": 2}],
    "playstore_reviews.csv": [
        {"author": "Guest 1", "helpful": 49, "published_at": "2024-11-02T08:15:00Z", "reply": "Please update the app."}
    ],
    "Reviews.json": [
        {"text": "Good soup", "rating": 4, "object": {"name": "Alder Cafe", "address": "8 Kiln Road, Dayton"}},
        {"text": "A fine terrace", "rating": 5, "object": {"name": "Birch Grill", "country": "FR", "lat": 44.65}},
    ],
    "product_reviews.xml": [
        {"author": "Guest 1", "author_id": "7", "rating": 8, "best": 10, "pros": "Even heat\nA long handle"},
        {"text": "Nothing sticks & it heats evenly.", "photos": ["https://pans.example/41.jpg"]},
        {"object": {"name": "Iron pan"}, "url": "https://pans.example/reviews/41"},
    ],
    "companies.xml": [
        {"id": "yandex:007", "name": "Три сугроба", "aliases": ["Three Snowdrifts"], "country": "RU", "lat": 55.79},
        {"phone": ["+7 (843) 000-12-34", "+7 (843) 000-12-35"]},
    ],
    "2gis.csv": [{"category": ["Кафе", "Доставка обедов, ужинов"], "phone": ["88430001234", "88430001235"]}],
    "export.geojson": [
        {"id": "osm:way/1", "address": "8 Kiln Road", "city": "Leith", "lat": 55.95, "lon": -3.15},
        {"category": ["cafe", "cake", "soup"], "aliases": ["Kiln Tea Room"], "url": ["https://alder.example/"]},
        {"phone": ["+44 131 496 0001", "+44 131 496 0002"], "attributes": {"source": "Bing;survey"}},
    ],
    "places.geojsonseq": [
        {"name": "Alder Cafe", "aliases": ["Café Aliso"], "category": ["cafe", "bakery"], "closed": True},
        {"address": "8 Kiln Road", "city": "Dayton", "region": "OH", "lon": -84.19, "phone": ["+19375550100"]},
    ],
}


def holds(found, wanted):
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(holds(found.get(name), value) for name, value in wanted.items())
    return found == wanted


def test_the_manual_has_a_command_for_each_export():
    assert COMMANDS.keys() == EXPECTED.keys() == {file.name for file in (Path(__file__).parent / "exports").iterdir()}


@pytest.mark.parametrize("file", EXPECTED)
def test_an_export_is_published_as_it_is(file, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "exports")
    _, *arguments = shlex.split(COMMANDS[file])
    with LocalSystem(tmp_path, partitions=1) as system:
        assert run([*arguments, "--url", system.url, "--wait"]) == 0
        stored = list(system.items(f"/v1/{arguments[1]}"))
    assert [wanted for wanted in EXPECTED[file] if not any(holds(record, wanted) for record in stored)] == [], stored

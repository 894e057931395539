import pytest

from sinks.search import sink
from sinks.search.rules import load_rules
from tests.search.fed import FedSystem, cluster, review
from topics.errors import MolvaError

HOTELS = """
kind = "hotel"
[object]
beds = { from = "attributes.rooms.beds", type = "number", use = ["range", "sort", "return", "required"] }
extras = { from = "split(attributes.extras)", use = ["search", "filter", "facet"] }
"""
TRIPS = '[review]\ntrip = { from = "attributes.trip", use = ["filter"] }'


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.setattr("sinks.search.rules_file.RULES_SECONDS", 0)
    monkeypatch.setattr(sink, "BUILD_RECORDS", 5)
    (folder := tmp_path / "rules").mkdir()
    return folder


def test_a_new_kind_takes_one_file(tmp_path, rules):
    (rules / "hotel.toml").write_text(HOTELS)
    inn = {"rooms": {"beds": 40}, "extras": "pool, sauna"}
    with FedSystem(tmp_path / "data", search={"rules": str(rules)}) as system:
        system.put(
            cluster("inn", "Elm Inn", kind="hotel", attributes=inn),
            cluster("bedless", "Elm Lodge", kind="hotel"),
            cluster("shop", "Elm Shop", attributes=inn),
        )
        assert sorted(system.ids("elm", type="object")) == ["inn", "shop"]
        for q in ("sauna", "extras:pool", "beds:30..50"):
            assert system.ids(q, type="object") == ["inn"]


def test_the_old_generation_serves_until_the_new_one_has_every_record(tmp_path, rules):
    def trip(n, purpose):
        return review(f"r{n}", "soup", attributes={"trip": purpose})

    with FedSystem(tmp_path / "data", search={"rules": str(rules)}) as system:
        system.put(*(trip(n, "work") for n in range(30)))
        cursor = system.ask("soup")["next"]
        (rules / "trips.toml").write_text(TRIPS)
        for n in range(4):
            system.index.maintain()
            system.put(trip(n, "rest"), trip(30 + n, "work"))
            system.remove("review", f"r{10 + n}")
            system.restart()
            assert system.get("/v1/index")["building"]
            assert system.ask("soup", cursor=cursor)["total"] == 30
            assert "no filter 'trip'" in system.refusal("/v1/search", filter="trip:work")
        system.rest()
        assert [system.ask(filter=f"trip:{purpose}")["total"] for purpose in ("work", "rest")] == [26, 4]
        assert "cursor: is stale" in system.refusal("/v1/search", q="soup", cursor=cursor)
        assert not list(system.index.store.scan(b"index-0", b"index-1"))
        system.restart()
        assert not system.index.maintain()


def test_a_new_generation_has_the_ratings_from_before_and_during_its_build(tmp_path, rules):
    with FedSystem(tmp_path / "data", search={"rules": str(rules)}) as system:
        system.put(*(cluster(f"o{n}", "Inn") for n in range(8)), review("before", rating=3, object_id="o7"))
        (rules / "trips.toml").write_text(TRIPS)
        for n in range(5):
            system.index.maintain()
            system.put(review("during", rating=n + 1, object_id="o0"))
        system.rest()
        assert system.ids(type="object", rating="1..", sort="-rating") == ["o0", "o7"]
        assert system.ids(type="object", rating="5") == ["o0"]


def test_a_broken_or_withdrawn_change_leaves_the_index_as_it_is(tmp_path, rules):
    with FedSystem(tmp_path / "data", search={"rules": str(rules)}) as system:
        system.put(*(review(f"r{n}", "soup") for n in range(30)))
        before = system.get("/v1/index")
        (rules / "trips.toml").write_text("[review")
        system.rest()
        assert "trips.toml" in system.get("/v1/index")["rules_error"]
        (rules / "trips.toml").write_text(TRIPS)
        system.index.maintain()
        (rules / "trips.toml").unlink()
        system.rest()
        assert system.get("/v1/index") == before
        assert not list(system.index.store.scan(b"index-1", b"index-2"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[reviews]\nx = { use = ["filter"] }', r"\[reviews\] must be"),
        ('[review]\ncolour = { use = ["filter"] }', "attributes.colour"),
        ('[review]\nx = { from = "upper(text)", use = ["filter"] }', "no function 'upper'"),
        ('[review]\ntext = { use = ["sort"] }', "a text field cannot be used to sort"),
        ('[review]\ntext = { use = ["find"] }', "review.text: Invalid enum"),
        ('[synonyms]\nbbq = "barbecue"', r"each line of \[synonyms\]"),
        ("[review]\nstatus = { use = [] }", "must keep review.status"),
        ('kind = "van"\n[object]\nyear = { from = "attributes.year", use = ["filter"] }', "in two kinds"),
    ],
)
def test_wrong_rules_are_refused_with_their_cause(tmp_path, text, cause):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(MolvaError, match=cause):
        load_rules(str(tmp_path / "rules.toml"))

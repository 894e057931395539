"""Typos, joined and split words, other alphabets and layouts, and synonyms."""

import random
import string
import tracemalloc

import pytest
from rapidfuzz.distance import OSA

from sinks.search.index import generation, vocabulary
from sinks.search.index.word_list import WordList
from tests.search.fed import FedSystem, cluster, review
from topics.catalogue import DOCUMENTS

NAMES = [
    "Pizza Corner", "Plaza Hotel", "Zimorodok Coffee", "Пекарня на углу", "Хлеб и соль", "Smokestack Barbecue",
    "Lantern Bakery", "Union Station", "Union Street Tavern", "Cat Cafe", "Blue Moon Rising Inn", "Moonlight Inn",
    "Subway", "Bar Luna", "Barber Bob", "Studio 2024", "Nike", "Ice Cream Dream", "南京饭馆", "China Palace",
    "China One",
]  # fmt: skip


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    with FedSystem(tmp_path_factory.mktemp("town")) as system:
        system.put(*(cluster(name, name) for name in NAMES))
        system.put(
            review("form", "The form was long, order 55012", source="a"),
            review("farm", "A farm restaurant with cheese curds", source="b"),
            review("phone", "My Samsung and its dishwasher broke", source="b"),
            review("bbq", "Good BBQ, a long wait, and not much else to say for the place at all"),
            review("barbecue", "Barbecue"),
            review("hidden", "Quincy Zanzibar", status="hidden"),
        )
        yield system


@pytest.mark.parametrize(
    ("q", "name", "kind"),
    [
        ("piza", "Pizza Corner", "typo"),
        ("pizza cornre", "Pizza Corner", "typo"),
        ("smoekstakc", "Smokestack Barbecue", "typo"),
        ("lanternbakery", "Lantern Bakery", "split"),
        ("smoke stack", "Smokestack Barbecue", "joined"),
        ("зимородок", "Zimorodok Coffee", "alphabet"),
        ("pekarnya", "Пекарня на углу", "alphabet"),
        ("сабвей", "Subway", "alphabet"),
        ("найк", "Nike", "alphabet"),
        ("gtrfhyz", "Пекарня на углу", "layout"),
        ("[kt,", "Хлеб и соль", "layout"),
        ("ыгицфн", "Subway", "layout"),
        ("bluemoonrisinginn", "Blue Moon Rising Inn", None),
        ("union stat", "Union Station", None),
        ("bbq", "Smokestack Barbecue", None),
        ("南京餐厅", "南京饭馆", None),
    ],
)
def test_a_name_is_found_and_completed_however_it_is_typed(town, q, name, kind):
    searched, completed = town.ask(q, type="object", explain="true"), town.get("/v1/complete", q=q)
    assert searched["hits"][0]["id"] == completed["objects"][0]["id"] == name
    for answer in (searched, completed):
        assert [one["kind"] for one in answer["corrections"]] == ([kind] if kind else [])
    for hit in searched["hits"]:
        assert sum(reason["score"] for reason in hit["explanation"]) == pytest.approx(hit["score"])


@pytest.mark.parametrize(
    ("q", "name"),
    [
        ("lantren ba", "Lantern Bakery"),
        ("lnate", "Lantern Bakery"),
        ("зимор", "Zimorodok Coffee"),
        ("gtrf", "Пекарня на углу"),
        ("lanternba", "Lantern Bakery"),
        ("bakery lant", "Lantern Bakery"),
        ("studio 20", "Studio 2024"),
    ],
)
def test_completion_forgives_a_word_that_is_also_half_typed(town, q, name):
    assert [found["id"] for found in town.get("/v1/complete", q=q)["objects"]] == [name]


def test_the_answer_says_what_was_corrected_and_marks_it(town):
    answer = town.ask("Resturant cheesecurds", explain="true")
    assert answer["corrections"] == [
        {"typed": "Resturant", "corrected": ["restaurant"], "kind": "typo"},
        {"typed": "cheesecurds", "corrected": ["cheese curds"], "kind": "split"},
    ]
    assert answer["hits"][0]["snippet"] == "A farm <mark>restaurant</mark> with <mark>cheese curds</mark>"
    assert [reason["kind"] for reason in answer["hits"][0]["explanation"]] == ["typo", "split"]
    assert (town.ids("самсунг"), town.ids("dish washer", match="all")) == (["phone"], ["phone"])


@pytest.mark.parametrize("q", ["piza", "lanternbakery", "зимородок", "gtrfhyz", "lant", "smoke stack"])
def test_a_parameter_turns_corrections_off(town, q):
    assert town.ask(q, type="object", correct="false") | {"facets": None} == {
        "total": 0, "hits": [], "corrections": [], "facets": None, "next": None,
    }  # fmt: skip


@pytest.mark.parametrize("q", ["55013", "frm", '"farm resturant"', "quincey", "zanzibra"])
def test_numbers_short_words_phrases_and_hidden_words_are_left_alone(town, q):
    answer = town.ask(q)
    assert (answer["total"], answer["corrections"]) == (0, [])


def test_a_word_that_exists_is_not_diluted(town):
    assert (town.ids("form"), town.ids("form", source="b"), town.ids("bar", type="object")) == (
        ["form"],
        [],
        ["Bar Luna"],
    )
    assert town.ids("curds -farn") == ["farm"]


def test_a_slip_that_makes_another_word_only_reorders_the_hits(town):
    town.put(cluster("Place Vendome", "Place Vendome Jewellers and Watchmakers"))
    assert town.ids("china place", type="object")[0] == "China Palace"
    assert town.ask("china place", type="object")["total"] == 3


def test_a_name_is_corrected_when_its_spelling_exists_only_elsewhere(fed):
    fed.put(cluster("a", "Piza", city="Rome"), cluster("b", "Pizza", city="Salem"))
    assert (fed.ids("piza", type="object"), fed.ids("piza", type="object", filter="city:Salem")) == (["a"], ["b"])


def test_a_name_in_the_other_alphabet_follows_the_one_as_typed(fed):
    fed.put(cluster("latin", "Zimorodok"), cluster("cyrillic", "Зимородок"))
    assert fed.ids("зимородок", type="object") == fed.ids("zimorodok", type="object")[::-1] == ["cyrillic", "latin"]


def test_a_misspelling_in_a_review_does_not_hide_the_name(fed):
    fed.put(cluster("meant", "Starbucks"), cluster("other", "Corner Cafe"))
    fed.put(*(review(f"r{n}", "Starbucks") for n in range(20)), review("slip", "Not starbuks", object_id="other"))
    assert fed.ids("starbuks", type="object") == ["other", "meant"]


def test_a_compound_that_only_reviews_join_still_finds_the_name(fed):
    fed.put(cluster("named", "Old Fashioned Tavern"), cluster("inn", "Heron Inn"), cluster("other", "The Me Studio"))
    fed.put(review("r", "An old-fashioned lobby with a theme", object_id="inn"))
    assert fed.ids("oldfashioned", type="object") == ["named", "inn"]
    assert fed.ids("oldfashioned", type="object", correct="false") == ["inn"]
    assert fed.ids("theme", type="object") == ["inn"]


def test_synonyms_find_each_other_at_a_lower_weight(town):
    reasons = {hit["id"]: hit["explanation"][0] for hit in town.ask("bbq", explain="true")["hits"]}
    assert [(reasons[key]["kind"], reasons[key]["weight"]) for key in ("bbq", "barbecue")] == [
        ("word", 1),
        ("synonym", 0.7),
    ]
    assert town.ids("barbecues") == ["barbecue", "bbq"]


def test_the_index_rules_change_synonyms_without_a_new_index(tmp_path, monkeypatch):
    monkeypatch.setattr("sinks.search.rules_file.RULES_SECONDS", 0)
    (rules := tmp_path / "rules.toml").write_text("")
    with FedSystem(tmp_path / "data", search={"rules": str(rules)}) as system:
        system.put(review("a", "Barbecue"), review("b", "Soft ice cream"), review("c", "Gelato"), review("d", "Ice"))
        before = system.get("/v1/index")
        rules.write_text('[synonyms]\nbbq = []\ngelato = ["ice cream"]')
        system.rest()
        assert (system.ids("bbq"), system.ids("gelato")) == ([], ["c", "b"])
        assert sorted(system.ids("ice cream", match="all")) == ["b", "c"]
        assert system.get("/v1/index") == before


@pytest.mark.parametrize("seed", range(3))
def test_corrections_and_stored_words_follow_the_live_reviews(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(generation, "QUIET_SECONDS", 0 if seed % 2 else 1e9)
    monkeypatch.setattr(vocabulary, "PAGE_WORDS", 3)
    monkeypatch.setattr("sinks.search.index.merging.SLICE_BYTES", 300)
    monkeypatch.setattr("sinks.search.index.segment.PAGE_BYTES", 64)
    rng, live = random.Random(seed), {}
    words = ["".join(rng.choices("bcfgkpvz", k=9)) for _ in range(120)]

    def some():
        return [review(f"r{rng.randrange(30)}", " ".join(rng.sample(words, 3))) for _ in range(rng.choice((1, 9)))]

    with FedSystem(tmp_path, search={"purge_seconds": 0}) as system:
        for _ in range(60):
            if (fate := rng.random()) < 0.6:
                live |= {one.id: one for one in some()}
                system.put(*live.values())
            elif fate < 0.8:
                system.remove("review", *(live.pop(one.id, one).id for one in some()))
            elif fate < 0.95:
                system.sink.apply(DOCUMENTS, [(f"review:{one.id}", one) for one in some()])
                system.sink.discard()
            else:
                system.restart()
            for _ in range(rng.randrange(4)):
                system.index.maintain()
            word = rng.choice(words)
            assert set(system.ids(word + "x", limit=50)) == {key for key, one in live.items() if word in one.text}
        system.rest()
        stored = b" ".join(row for _, row in system.sink.store.scan(b"index-", b"index."))
        assert {word for word in words if word.encode() in stored} == {w for r in live.values() for w in r.text.split()}


@pytest.mark.parametrize("seed", range(6))
def test_a_word_list_finds_what_comparing_with_every_word_would(seed):
    rng, held = random.Random(seed), WordList()
    words = ["".join(rng.choices("abcdя", k=rng.randint(1, 8))) for _ in range(600)]
    held.extend(words[:100])
    held.extend(words[100:])
    for word, edits in zip(rng.sample([word for word in words if len(word) > 3], 15), [0, 1, 2] * 5, strict=True):
        whole = {row: n for row, other in enumerate(words) if (n := OSA.distance(word, other)) <= edits}
        assert {row: n for row, n, _ in held.near(word, edits, start=False)} == whole
        nearest = [min(OSA.distance(word, other[: n + 1]) for n in range(len(other))) for other in words]
        found = held.near(word, edits, start=True)
        assert {row: n for row, n, _ in found} == {row: n for row, n in enumerate(nearest) if n <= edits}
        assert all(OSA.distance(word, held[row][:length]) == n for row, n, length in found)


@pytest.mark.parametrize("kind", ["review", "object"])
def test_a_pasted_paragraph_and_many_misspelt_words_take_bounded_work(fed, kind):
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(3000)]
    fed.put(*(cluster(f"o{n}", " ".join(rng.sample(words, 2))) for n in range(500)))
    fed.put(*(review(f"r{n}", " ".join(rng.sample(words, 30)), object_id=f"o{n % 500}") for n in range(2000)))
    tracemalloc.start()
    pasted = fed.ask(" ".join(words[:490]), type=kind, explain="true")
    misspelt = fed.ask(" ".join(word[:3] + word[4:] for word in words[:500]), type=kind)
    assert fed.ask(f"{words[0]} {'яz' * 1900}", type=kind)["corrections"] == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert min(pasted["total"], misspelt["total"]) > 0
    assert 40 <= len(misspelt["corrections"]) <= 51
    assert peak < 30 * 2**20


def test_the_first_letters_of_a_misspelt_word_are_no_rarer_than_its_correction(fed):
    fed.put(*(review(f"en{n}", "biryani") for n in range(20)), review("tr", "biryani", lang="tr"))
    scores = [hit["score"] for hit in fed.ask("biryanni")["hits"]]
    assert max(scores) < 2 * min(scores)

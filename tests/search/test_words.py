"""Words as people write them, alike in the index, the query and the highlights."""

import re

import pytest

from tests.search.fed import FedSystem, cluster, review

# Each spelling finds every other.
SPELLINGS = [
    ("Wi-Fi", "wifi", "WiFi", "wi‑fi"),
    ("U.S.A", "usa"),
    ("AirFryer", "air fryer", "air-fryer"),
    ("iPhone 15", "iphone15", "iPhone-15"),
    ("KX-2000BT", "kx2000bt", "KX 2000 BT"),
    ("160х200", "160x200", "160×200", "160*200", "160 х 200"),
    ("Wendy's", "Wendy’s", "wendy´s", "Wendy`s", "Wendyʼs", "wendys"),
    ("O'Brien", "obrien"),
    ("Gartenstraße", "gartenstrasse"),
    ("œuvre", "oeuvre"),
    ("Cæsar", "caesar"),
    ("smørrebrød", "smorrebrod"),
    ("環境", "环境"),
    ("👍🏽", "👍"),
    ("❤️", "❤"),
]
ALONE = ["C++", "C#", "AT&T", "S9+", "🍕", "🇹🇷", "🇷🇺"]
BYSTANDERS = ["Size S, vitamin C", "T shirt at cost", "Galaxy S9", "We'll pay my pal", "10-25 minutes"]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    with FedSystem(tmp_path_factory.mktemp("words")) as system:
        written = [*(spelling for group in SPELLINGS for spelling in group), *ALONE]
        system.put(
            *(review(text, f"So {text}, then") for text in written), *(review(text, text) for text in BYSTANDERS)
        )
        yield system


@pytest.mark.parametrize("group", [*SPELLINGS, *([text] for text in ALONE)], ids=lambda group: group[0])
def test_each_spelling_finds_and_marks_the_others_and_nothing_else(texts, group):
    for q in group:
        answer = texts.ask(q, match="all", limit=20)
        assert ({hit["id"] for hit in answer["hits"]}, answer["corrections"]) == (set(group), []), q
        for hit in answer["hits"]:
            marked = re.search("<mark>(.*)</mark>", hit["snippet"].replace("&#x27;", "'").replace("&amp;", "&"))
            assert re.sub("</?mark>", "", marked[1]) == hit["id"].rstrip("🏽️"), q


@pytest.mark.parametrize("q", ["well", "PayPal", "1025"])
def test_punctuation_makes_no_false_word(texts, q):
    assert texts.ids(q, correct="false") == []


def test_a_word_without_its_sign_finds_both_and_an_unknown_sign_is_dropped(texts):
    assert sorted(texts.ids("s9")) == ["Galaxy S9", "S9+"]
    assert texts.ask("vitamin+")["corrections"] == [{"typed": "vitamin+", "corrected": ["vitamin"], "kind": "symbol"}]


@pytest.mark.parametrize(
    "q", ['"free wifi"', '"free Wi-Fi password"', '"wifi password"', "wifi-password", "gluten-rich"]
)
def test_compounds_match_within_phrases_and_longer_compounds(fed, q):
    fed.put(review("a", "Free Wi-Fi password and gluten"), review("b", "Free parking"))
    assert fed.ids(q) == ["a"]


@pytest.mark.parametrize(
    ("lang", "text", "q"),
    [
        ("de", "Keine Zeitungen", "Zeitung"),
        ("fr", "Des chevaux", "cheval"),
        ("es", "Habitaciones limpias", "habitación limpio"),
        ("pt-BR", "Comidas deliciosas", "delicioso"),
        ("el", "Καθαρά δωμάτια", "δωματίου"),
        ("hi", "कमरों", "कमर"),
    ],
)
def test_a_review_is_stemmed_by_its_language(fed, lang, text, q):
    fed.put(review("own", text, lang=lang), review("english", text, lang="en"))
    hits = fed.ask(q, match="all", correct="false")["hits"]
    assert [(hit["id"], "<mark>" in hit["snippet"]) for hit in hits] == [("own", True)]


def test_an_unknown_hyphenated_word_falls_back_to_its_parts_and_a_model_number_does_not(fed):
    fed.put(review("a", "A five star iPhone 15"))
    assert (fed.ids("5-star"), fed.ids("iphone16")) == (["a"], [])


def test_a_country_is_not_taken_for_the_language_that_has_its_code(fed):
    fed.put(cluster("a", "Quince Bakeries", country="CA"))
    assert fed.ids("bakery", type="object", correct="false") == ["a"]


def test_a_repeated_word_counts_each_time(fed):
    fed.put(review("soup", "soup"), review("tea", "tea"))
    assert (fed.ids("soup tea soup"), fed.ids("tea soup tea")) == (["soup", "tea"], ["tea", "soup"])


def test_latin_words_are_marked_among_chinese_ones_with_no_space_between(fed):
    fed.put(review("r", "房间的Wi-Fi很快，服务也好，iPhone15能连上服务器"))
    snippet = fed.ask("wifi 服务 iphone15")["hits"][0]["snippet"]
    assert re.findall("<mark>(.*?)</mark>", snippet) == ["Wi-Fi", "服务", "iPhone15", "服务"]

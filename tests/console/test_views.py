"""Reading: every view, at a desk and on a phone."""

import json
import random

import pytest

from ops.client import ServiceError, quote
from tests.console.tab import PHONE, follow, visit
from tests.support import votes
from tests.support.prose import day, prose

HOSTILE = """<img src=x onerror="alert(1)"><script>alert(2)</script></mark> &lt;b&gt; 'x'"""


@pytest.mark.parametrize(
    ("view", "shown"),
    [
        ("", ["Lantern Bakery", "1 spam", "ready", "records", "There are none"]),
        ("dead-letters", ["0 dead letters"]),
        ("search?q=пельменями", ["Три сугроба", "1 REVIEW"]),
        ("search?q=lantern&type=object", ["2 OBJECTS", "Astoria"]),
        ("search?q=mercimek&type=page", ["yedi-marti.example"]),
        ("objects/registry:7001", ["3 RECORDS", "Lantern Bakery LLC", "2024-12", "service", "crust still crackles"]),
        ("objects/maps:104", ["Nobody has rated it"]),
        ("objects/nothing", ["Not found"]),
        ("pages/" + quote("https://lantern-bakery.example/"), ["cardamom", "the best sourdough in town"]),
        ("sites?topic=cycling", ["two-herons.example"]),
        ("sites/lantern-bakery.example", ["the best sourdough in town", "food"]),
        ("moderation?status=spam", ["cheap-watches"]),
        ("pairs?a=maps:101&b=maps:103", ["Why they are apart", "905 Harbor Road"]),
        ("objects/maps:105", ["Tidewater Kitchen", "formerly Gull and Anchor Diner", "8 ratings", "1 item held"]),
        ("reviews/guide:31", ["The owner's reply", "card reader has been replaced", "6 found it helpful"]),
        ("moderation", ["An incident on Tidewater Kitchen", "WhatsApp"]),
        ("pairs", ["Same merges"]),
        ("unlinked", ["several fit", "905 Harbor Road"]),
        ("decisions", ["No decision stands"]),
        ("copies/tastes:1", ["copycat:1"]),
        ("key", ["has no keys"]),
        ("api/POST%20%2Fv1%2Fcrawls", ["scope: write"]),
        ("api", ["/v1/search", "asyncapi.json"]),
        ("constructor", ["Not found"]),
    ],
)
def test_every_view_opens_from_its_url(page, sample, view, shown):
    text = visit(page, sample, view)
    assert [words for words in shown if words not in text] == []
    assert [word for word in ("undefined", "NaN", "[object", "false", "`") if word in text] == []
    page.set_viewport_size(PHONE)
    beyond = "parts => parts.filter(part => part.getBoundingClientRect().right > innerWidth).map(p => p.innerText)"
    assert page.eval_on_selector_all("nav a, td, input, button, dd, h1", beyond) == []


@pytest.mark.parametrize(
    ("view", "shared"),
    [
        ("reviews/copycat:1", "on the second visit"),
        ("reviews/copycat:4", "下次还会带朋友来"),
        ("pages/" + quote("https://mirror-of-everything.example/bakery"), "up the valley"),
    ],
)
def test_a_duplicate_stands_beside_its_original_with_the_shared_words_marked(page, sample, view, shared):
    visit(page, sample, view)
    copy, original = page.locator("mark").all_inner_texts()
    assert copy.lower() == original.lower()
    assert copy.endswith(shared)


def test_both_sides_are_marked_although_the_copy_is_typed_in_other_letters(page, local):
    text = "Işıl ışıl bir bahçede çok lezzetli içli köfte yedik, şefin çorbası da güzeldi ve garsonlar güler yüzlüydü"
    plain = text.translate(str.maketrans("ışçöüğ", "iscoug"))
    local.publish("reviews", [{"id": n, "text": own, "published_at": day(n)} for n, own in enumerate((text, plain), 1)])
    local.settle()
    visit(page, local, "reviews/2")
    assert page.locator("mark").all_inner_texts() == [plain, text]


def test_a_large_group_links_to_all_its_copies(page, local):
    local.publish("reviews", [{"id": n, "text": prose(1), "published_at": day(n)} for n in range(1, 27)])
    local.settle()
    visit(page, local, "reviews/1")
    follow(page, "text=All 25 copies")
    follow(page, "[rel=next]")
    assert page.locator("article").count() == 5


def test_the_copies_of_a_copy_are_reached_from_the_first_original(page, local):
    copies = [{"source": "other", "id": n, "text": prose(1), "published_at": day(n)} for n in range(2, 6)]
    local.publish("reviews", [{"id": 1, "text": prose(1), "published_at": day(1)}, *copies])
    local.settle()
    assert local.find("reviews", "other:5")["duplicate_of"] == "other:2"  # a match in its own source comes first
    visit(page, local, "reviews/1")
    assert "3 REVIEWS" in follow(page, "text=All 3 copies")
    assert "THE EARLIER COPY THAT IT MATCHES" in follow(page, "article a:text-is('other:5')")


def test_a_company_with_only_a_name_has_no_empty_card(page, local):
    local.publish("objects", [{"id": "bare", "name": "Bare Bones"}])
    local.settle()
    assert "DETAILS" not in visit(page, local, "objects/bare")


def test_a_long_address_is_cut_in_the_backlinks_and_whole_in_its_tooltip(page, local):
    target = "https://b.example/share?text=" + "word-" * 80
    link = {"source": "https://a.example/", "links": [{"target": target}]}
    local.request("POST", "/v1/links", json.dumps(link).encode())
    local.settle()
    visit(page, local, "sites/b.example")
    assert len(page.inner_text(f"[title='{target}']")) < 70


def test_a_company_shows_that_it_has_closed(page, local):
    local.publish("objects", [votes.ELM | {"closed": True}])
    local.settle()
    assert "closed for good" in visit(page, local, "objects/elm")


def test_a_deleted_id_leads_to_the_cluster_that_has_its_reviews(page, local):
    local.publish("objects", [votes.ELM, votes.ELM | {"id": "twin", "source": "other"}])
    local.settle()
    local.delete("objects", "other:twin")
    local.settle()
    assert "was deleted" in visit(page, local, "objects/other:twin")
    assert "Elm Corner" in follow(page, "text=Open that cluster")


def test_links_read_as_people_write_them_and_lead_somewhere(page, local):
    target = "https://пекарня.рф/меню/хлеб"
    sources = [f"https://site{n:02}.example/{m}" for n in range(17) for m in range(1 + n)] + ["https://блог.рф/отзыв"]
    rows = (json.dumps({"source": source, "links": [{"target": target}]}) for source in sources)
    local.request("POST", "/v1/links", "\n".join(rows).encode())
    local.settle()
    text = visit(page, local, "sites/" + quote("пекарня.рф"))
    assert page.inner_text("h1") == "пекарня.рф"
    assert "/меню/хлеб" in text
    assert page.locator("section:has(h2:text('most links')) td a").first.inner_text() == "site16.example"
    assert "блог.рф" in follow(page, "text=All 18")
    visit(page, local, "pages/" + quote(target))
    assert "is not stored" in follow(page, "td a >> nth=0")
    assert page.locator("a[target=_blank]").get_attribute("href") == "https://site00.example/0"


def test_punycode_is_read_back_for_any_label(page, sample):
    rng, alphabets = random.Random(1), ["абвгдеёжзя-1", "çğıöşüabc", "杭州面馆西湖", "αβγδ"]
    labels = ["".join(rng.choices(alphabet, k=rng.randint(1, 15))) for alphabet in alphabets for _ in range(50)]
    hosts = {
        f"xn--{label.encode('punycode').decode()}.test": f"{label}.test" for label in labels if not label.isascii()
    }
    hosts |= {host: host for host in ("xn--pple-43d.com", "xn--99999999999.test", "xn--a.test")}  # the first poses
    visit(page, sample, "")
    read = "hosts => import('./console/urls.js').then(urls => hosts.map(urls.readableHost))"
    assert page.evaluate(read, list(hosts)) == list(hosts.values())


def test_hostile_text_stays_text_in_every_view(page, local):
    key, text = f"a/b?c#%{HOSTILE}", f"😀 {HOSTILE} the soup was warm and the bread was fresh on both of our visits"
    common = {"source": "<i>", "title": HOSTILE, "url": "javascript:alert(3)"}
    firm = {"name": HOSTILE, "city": HOSTILE, "category": HOSTILE, "phone": "503 555 0100", HOSTILE: {"onclick": "1"}}
    review = {"text": text, "author": HOSTILE, "rating": 4, "object": {"id": f"<i>:{key}"}}
    for kinds, fields in ("objects", firm), ("reviews", review):
        assert local.publish(kinds, [common | fields | {"id": own} for own in (key, "z")])["accepted"] == 2
    anchor = HOSTILE.replace("&", "&amp;").replace("<", "&lt;")
    html = f'<title>{anchor}</title><p>soup {anchor} <a href="https://b.example/">{anchor}</a>'
    local.publish("pages", [{"url": "https://a.example/", "html": html}])
    local.publish("reviews", [{"id": "lost", "rating": 1, "object": {"name": f"Nowhere {HOSTILE}", "kind": "car"}}])
    local.decide("moderation/gone", {"action": "hide", "reason": HOSTILE, "moderator": HOSTILE})
    local.settle()
    public = quote(f"<i>:{key}")
    for view in (
        f"search?status=any&q=soup {quote(HOSTILE)}",
        "search?type=object",
        "search?type=page&q=soup",
        f"objects/{public}",
        f"reviews/{public}",
        "reviews/<i>:z",
        f"pairs?a={public}&b=<i>:z",
        "moderation?status=duplicate",
        "sites/b.example",
        "decisions",
        "unlinked",
        f"pages/{quote('https://a.example/')}",
    ):
        assert HOSTILE in visit(page, local, view), view
        assert page.locator("main :is(img, script, i, b, [onclick], [href^=javascript])").count() == 0


def test_only_the_consoles_own_files_are_served(sample):
    assert "export function" in sample.get("/console/dom.js")
    with pytest.raises(ServiceError, match="404"):
        sample.get("/console/..%2Fserver.py")

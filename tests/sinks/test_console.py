"""The web console in headless Chromium, against the in-process system."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ops.client import ServiceError, quote
from ops.sample import load_sample
from sinks.api.keys import make_key, write_keys
from tests.support import votes
from tests.support.systems import LocalSystem

OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
HOSTILE = """<img src=x onerror="alert(1)"><script>alert(2)</script></mark> &lt;b&gt; 'x'"""


class Service(LocalSystem):
    """Starts from another thread, since Playwright runs an event loop in this one."""

    def __enter__(self):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(super().__enter__).result()


@pytest.fixture
def local(tmp_path):
    with Service(tmp_path, partitions=1) as system:
        yield system


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("console"), partitions=1) as system:
        load_sample(system)
        yield system


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("there is no Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=OFFLINE.split())
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script's error, a dialog, or a request to anywhere but the service."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "console", lambda said: said.type == "error" and "status of 4" not in said.text and faults.append(said.text)
    )
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def drawn(page):
    page.wait_for_selector('main[aria-busy="false"]')
    return page.inner_text("main")


def visit(page, system, view):
    page.goto("about:blank")
    page.goto(f"{system.url}/#/{view}")
    return drawn(page)


def follow(page, selector):
    before = page.query_selector("main > *")
    page.click(selector)
    before.wait_for_element_state("hidden")
    return drawn(page)


@pytest.mark.parametrize(
    ("view", "shown"),
    [
        ("", ["Lantern Bakery", "1 spam", "ready", "records", "Every event was processed"]),
        ("dead-letters", ["Every event was processed"]),
        ("search?q=пельменями", ["Три сугроба", "1 review"]),
        ("search?q=lantern&type=object", ["2 objects", "Astoria"]),
        ("search?q=mercimek&type=page", ["yedi-marti.example"]),
        ("objects/registry:7001", ["3 RECORDS", "Lantern Bakery LLC", "2024-12", "service", "crust still crackles"]),
        ("objects/maps:104", ["Nobody has rated it"]),
        ("objects/nothing", ["Not found"]),
        ("pages/" + quote("https://lantern-bakery.example/"), ["cardamom", "the best sourdough in town"]),
        ("sites?topic=cycling", ["two-herons.example"]),
        ("sites/lantern-bakery.example", ["the best sourdough in town", "food"]),
        ("moderation?status=spam", ["cheap-watches"]),
        ("pairs?a=maps:101&b=maps:103", ["Why they are apart", "905 Harbor Road"]),
        ("api", ["/v1/search", "asyncapi.json"]),
        ("constructor", ["Not found"]),
    ],
)
def test_every_view_opens_from_its_url(page, sample, view, shown):
    text = visit(page, sample, view)
    assert [words for words in shown if words not in text] == []
    assert [word for word in ("undefined", "NaN", "[object") if word in text] == []


def test_a_search_is_highlighted_narrowed_by_a_facet_and_undone_by_going_back(page, sample):
    visit(page, sample, "")
    page.fill("[name=q]", "sourdough")
    follow(page, "button.primary")
    everything = page.locator("article").count()
    assert set(page.locator("mark").all_inner_texts()) == {"sourdough"}
    follow(page, "a.facet:has-text('guide')")
    assert "filter=source%3Aguide" in page.url
    assert 0 < page.locator("article").count() < everything
    page.go_back()
    page.wait_for_selector(f"article >> nth={everything - 1}")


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


def test_a_moderator_publishes_a_held_review_and_withdraws_the_decision(page, sample):
    visit(page, sample, "moderation")
    page.fill("article:has-text('WhatsApp') [name=reason]", "a fair comparison")
    assert "WhatsApp" not in follow(page, "article:has-text('WhatsApp') button:text('Publish')")
    assert sample.find("reviews", "tastes:24")["status"] == "published"
    assert "a fair comparison" in visit(page, sample, "reviews/tastes:24")
    follow(page, "button:text('Withdraw')")
    assert sample.find("reviews", "tastes:24")["status"] == "pending"


def test_a_moderator_hides_a_whole_incident(page, local):
    local.publish("objects", [votes.ELM])
    votes.send(local, *votes.history(), *votes.mob(30))
    assert "30 votes from 2025-06-01" in visit(page, local, "moderation")
    page.fill("[name=reason]", "a mob")
    assert "This queue is empty" in follow(page, "button:text('Hide')")
    assert local.get("/v1/moderation", status="hidden")["total"] == 30


def test_an_uncertain_pair_is_decided_and_leaves_the_queue(page, sample):
    pair = sample.get("/v1/pairs/uncertain")["items"][0]
    visit(page, sample, "pairs")
    waiting = page.locator("article").count()
    follow(page, "article >> nth=0 >> button:text('Same')")
    assert page.locator("article").count() == waiting - 1
    assert pair["b"]["id"] in sample.find("objects", pair["a"]["id"])["members"]


def test_the_api_reference_tries_a_route(page, sample):
    page.goto(f"{sample.url}/docs")
    drawn(page)
    follow(page, "tr:has-text('GET') a:has(code:text-is('/v1/objects/{id}'))")
    page.fill("[name=id]", "registry:7001")
    page.click("button.primary")
    page.wait_for_selector("pre:has-text('Lantern Bakery')")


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
        f"pages/{quote('https://a.example/')}",
    ):
        assert HOSTILE in visit(page, local, view), view
        assert page.locator("main :is(img, script, i, b, [onclick], [href^=javascript])").count() == 0


def test_the_console_asks_for_a_key_and_then_sends_it(page, tmp_path):
    secret, key = make_key("reader", ["read"])
    write_keys(tmp_path / "keys.json", [key])
    with Service(tmp_path, partitions=1, access={"keys_file": str(tmp_path / "keys.json")}) as system:
        assert "A key is needed" in visit(page, system, "")
        page.fill("[name=key]", secret)
        assert "Nothing is rated yet" in follow(page, "button.primary")


def test_only_the_consoles_own_files_are_served(sample):
    assert "export function" in sample.get("/console/dom.js")
    with pytest.raises(ServiceError, match="404"):
        sample.get("/console/..%2Fserver.py")

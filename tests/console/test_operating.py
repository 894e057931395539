"""What the console says of the flow, of dead letters and of keys, and its reference of the API."""

import json

import pytest

from sinks.api.monitor import Filed, Member, Monitor
from sinks.api.server import all_routes
from tests.console.tab import follow, sign_in, visit, with_key
from tests.support import votes
from topics.dead_letters import DeadLetter
from topics.errors import Unavailable

MAPPING = """[fields]
author_id = "user"
text = "body"
rating = "stars"
"""


class Scripted(Monitor):
    def __init__(self):
        self.step, self.filed, self.replayed = {}, [], []

    async def steps(self):
        steps = await super().steps()
        for step in (step for step in steps if step.role == "stage"):
            for name, value in self.step.items():
                setattr(step, name, value)
        return steps

    def letters(self, before):
        if not self.connected:
            raise Unavailable("Kafka does not answer.")
        return iter(self.filed)

    def replay(self, letters):
        self.replayed += letters
        return [None] * len(letters)


@pytest.fixture
def monitor(local):
    local.service.monitor = Scripted()
    return local.service.monitor


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"unowned": [0]}, "no worker is running"),
        ({"unowned": [1], "owners": [Member("w", "host", [0])]}, "partitions with no worker"),
        ({"problem": "Its input has expired."}, "records: Its input has expired."),
    ],
)
def test_the_overview_is_not_ready_while_the_flow_stands(page, local, monitor, step, said):
    monitor.step = step
    visit(page, local, "")
    page.wait_for_selector(f"text={said}")
    assert page.locator(".badge:text-is('ready')").count() == 0


def test_the_overview_claims_nothing_while_kafka_hangs_and_recovers(page, local, monitor):
    monitor.connected = False
    visit(page, local, "")
    page.wait_for_selector("section:has(h2:text('Dead letters')) >> text=Not known: Kafka does not answer")
    page.wait_for_selector(".badge:text('Kafka does not answer')")
    monitor.connected = True
    page.wait_for_selector(".badge:text-is('ready')")
    page.wait_for_selector("text=There are none")


def test_a_failed_view_recovers(page, local):
    page.route("**/v1/search*", lambda route: route.abort())
    assert "does not answer" in visit(page, local, "search")
    page.unroute("**/v1/search*")
    page.wait_for_selector("text=Nothing matches")


def test_a_dead_letter_shows_its_origin_and_payload_and_is_replayed(page, local, monitor):
    payload = '{"source": "shop", "id": 7, "text": "Щи", "rating": 9}'
    origin = {"stage": "records", "topic": "reviews", "partition": 0, "offset": 41, "timestamp": 0}
    letter = DeadLetter(
        **origin, reason="invalid_event", detail="off the scale", payload=payload.encode(), truncated=False
    )
    monitor.filed = [Filed(0, n, 0, letter) for n in (1, 0)]
    visit(page, local, "")
    listed = follow(page, "text=2 invalid_event in records")
    assert [
        words for words in ("2 dead letters", "shop:7", "reviews, partition 0, offset 41") if words not in listed
    ] == []
    assert payload in follow(page, "text=Payload and replay")
    page.click("button:text('Replay')")
    page.wait_for_selector("text=1 sent back into the flow")
    assert monitor.replayed == [letter]


def test_a_key_with_a_low_rate_loads_the_overview_is_named_and_signs_out(page, tmp_path):
    service, secret = with_key(tmp_path, "kiosk", ["read"], rate=3)
    with service as system:
        sign_in(page, system, secret)
        for words in ("Nothing is rated yet", "There are none", "from 0 records", "behind the newest event"):
            page.wait_for_selector(f"text={words}")
        text = follow(page, "nav >> text=Key")
        assert [words for words in ("Key kiosk", "read", "3 requests a second") if words not in text] == []
        visit(page, system, "api/GET%20%2Fv1%2Fstats")
        page.click("button.primary")
        assert '-H "Authorization: Bearer $MOLVA_KEY"' in page.inner_text("pre:has-text('curl')")
        follow(page, "nav >> text=Key")
        assert "A key is needed" in follow(page, "text=Sign out")
        assert secret not in page.evaluate("JSON.stringify(sessionStorage)")


def test_the_openapi_document_says_which_key_a_route_needs(local):
    document = local.get("/openapi.json")
    assert document["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
    assert document["paths"]["/v1/moderation"]["get"]["security"][0] == {"key": ["moderate"]}
    assert document["paths"]["/healthz"]["get"]["security"] == []


@pytest.mark.slow
def test_every_prefilled_body_is_accepted(page, local, monitor, tmp_path, monkeypatch):
    async def nothing(*_, **__):
        return {}

    (tmp_path / "site.toml").write_text(MAPPING)
    local.service.settings = local.settings.overlay(posts={"mappings": str(tmp_path)})
    local.publish("objects", [votes.ELM | {"source": "maps", "id": "101"}])
    lost = {"id": "lost", "rating": 3, "object": {"name": "Nowhere"}}
    votes.send(
        local,
        *votes.history(on="maps:101"),
        *votes.mob(30, on="maps:101"),
        lost,
        {"source": "site", "id": 1, "rating": 1},
    )
    (incident,), (group,) = local.items("/v1/incidents"), local.items("/v1/unlinked")
    for name in ("send", "request"):  # so that nothing is crawled, and each route meets the same records
        monkeypatch.setattr(local.service.gateway, name, nothing)
    values = {"source": "site", "a": "x", "b": "y", "topic": "food", "mention": group["id"]}
    ids = {"incidents": incident["id"], "reviews": "lost", "posts": "1", "wrappers": "shop"}
    page.goto(f"{local.url}/docs")
    answers = {}
    for route in (route for route in all_routes() if "body" in route.types):
        visit(page, local, "api")
        follow(page, f"td:has(.badge:text-is('{route.method}')) a:has(code:text-is('{route.path}'))")
        for field in page.locator("input[required]").all():
            field.fill(values.get(field.get_attribute("name")) or ids[route.path.split("/")[2]])
        body = json.loads(page.input_value("textarea"))
        if "version" in body:
            page.fill("textarea", json.dumps(body | {"version": incident["version"]}))
        page.click("button.primary")
        answers[route.method, route.path] = page.inner_text("[aria-live] .badge")
        assert '"rejected_count": 1' not in page.inner_text("[aria-live]"), route.path
    assert set(answers.values()) == {"202 Accepted"}, answers

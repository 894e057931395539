"""What the last release stored, opened by the present code."""

import io
import json
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager

import pytest

from ops.cli import run
from ops.client import quote
from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from tests.support import world
from tests.support.kafka import eventually
from tests.support.prose import day
from tests.support.reviewed_page import FOUND, page
from tests.support.systems import ROOT, Api, KafkaSystem
from topics.kafka.provision import retired_topics
from topics.settings import KafkaSettings

RELEASE = "08d9001cdb38d1000be38f6aa0040f7643200867"  # format 1
EDGES = {"source": "http://notes.test/", "links": [{"target": "tea.test/a"}, {"target": "tea.test/b", "anchor": "чай"}]}

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    if not (ROOT / ".git").exists() or subprocess.call(["git", "cat-file", "-e", RELEASE], cwd=ROOT):
        pytest.skip(f"needs a clone that holds {RELEASE}")
    packed, folder = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT), tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extraction_filter = lambda member, _: member  # Python 3.11.2 has no `filter` argument
        archive.extractall(folder)
    return folder


@contextmanager
def running(source, data):
    port = free_port()
    command = [sys.executable, "-m", "ops", "up", "--data", str(data), "--port", str(port), "--partitions", "1"]
    child, api = Child("up", command, {"PYTHONPATH": str(source)}, folder=source), Api(f"http://127.0.0.1:{port}")
    child.start()
    try:
        eventually(lambda: api.ready() or not child.running, 300)
        yield api
    finally:
        stop_children([child], timeout=60)


def exports(api):
    api.settle()
    fields = {"reviews": ("id", "text", "rating"), "pages": ("id", "title"), "objects": ("members",)}
    return {kinds: [[row[f] for f in names] for row in api.items(f"/v1/{kinds}")] for kinds, names in fields.items()}


def backlinks(api):
    first = api.get("/v1/backlinks", site="tea.test", limit=1)
    return first, api.get("/v1/backlinks/sites", site="tea.test"), list(api.items("/v1/links"))


@pytest.mark.slow
def test_up_takes_over_the_data_directory_of_the_release(tmp_path, release):
    events = world.history(5, size=20)
    with running(release, tmp_path / "data") as old:
        world.publish(old, events[::2])
        old.publish("pages", [page(f"http://cakes.test/{n}", fetched_at=f"2024-01-0{n}") for n in (1, 2, 3)])
        old.settle()
        old.request("POST", f"/v1/reviews/{quote(FOUND)}/erasure", b"")
        old.request("POST", "/v1/links", json.dumps(EDGES).encode())
        before, linked = exports(old), backlinks(old)
        assert linked[0]["total"] == 2
    with running(ROOT, tmp_path / "data") as new:
        assert exports(new) == before
        assert backlinks(new) == linked
        assert new.get("/v1/backlinks", site="tea.test", cursor=linked[0]["next"])["links"][0]["anchor"] == "чай"
        assert not new.search("zanzibarov", "page")
        eventually(lambda: not [*tmp_path.glob("data/*/stages/normalize-*"), *tmp_path.glob("data/*/sinks/search")])
        new.delete("pages", "http://cakes.test/3")
        new.settle()
        assert new.find("reviews", new.search("quince")[0])["url"] == "http://cakes.test/2"
        world.publish(new, events[1::2])  # edits and deletes have to undo what the old code did
        assert {review[0] for review in exports(new)["reviews"]} >= world.newest(events)["reviews"].keys()
        assert run(["verify", "--url", new.url]) == 0


def stop(system, *names):
    stop_children([system.children[name] for name in names], timeout=60)


def run_only(system, *stages):
    """Have a worker run some stages until they have read all that there is."""
    system.start("worker-0", "worker", worker={"stages": stages})
    for stage in stages:
        for _ in range(2):  # lag is measured every few seconds
            time.sleep(1)
            eventually(lambda: not {s["name"]: s["lag"] for s in system.get("/v1/status")["stages"]}[stage])  # noqa: B023
    stop(system, "worker-0")


def latest(system, topic):
    """What a consumer of a public topic ends up with."""
    values = {message.key().decode(): message.value() for message in system.read_topic(topic)}
    return {key: json.loads(value) for key, value in values.items() if value}


def statuses(system, review):
    messages = system.read_topic("documents")
    return [json.loads(m.value())["status"] for m in messages if m.key() == f"review:{review}".encode()]


def test_the_roles_take_over_events_in_flight_and_go_on_after_a_crash(tmp_path, brokers, release):
    events, seeds = world.history(6), {"sites": ["site1.test"]}
    hide = {"action": "hide", "reason": "rude"}
    hidden = [{"id": key, "rating": 1, "updated_at": day(1)} for key in ("rude", "forgiven")]
    system = KafkaSystem(tmp_path / "data", brokers, partitions=2)
    system.source = release
    with system:
        world.publish(system, events[::3])
        system.publish("reviews", hidden)
        for review in hidden:
            system.decide(f"moderation/{review['id']}", hide)
        system.settle()
        stop(system, "worker-0")
        world.publish(system, events[1::3])
        system.decide("moderation/forgiven", {}, deleted=True)
        system.decide("seeds/trusted", seeds)
        run_only(system, "extract", "normalize", "match")  # dedup, imports and assemble are left with unread messages
        world.publish(system, events[2::3])
        stop(system, "serve")
        before = len(statuses(system, "rude"))

        system.source = ROOT
        assert system.start("worker-0", module="tests.support.interrupted_upgrade").process.wait(180) == -9
        system.start("serve", "serve")
        system.start("worker-1", "worker")  # with no stores of its own
        eventually(system.ready, 240)
        found = world.answers(system)
        assert found["reviews"].pop("rude")["status"] == "hidden"
        assert found["reviews"]["forgiven"]["status"] == "published"
        assert found == world.recomputed([*events, ("reviews", hidden[1])], tmp_path / "plain")
        assert system.get("/v1/seeds")["trusted"] == seeds["sites"]
        assert system.dead_letters() == []

        assert statuses(system, "rude")[before:] == ["hidden"]  # once more, for the fields that documents have gained
        documents = latest(system, "documents")
        assert {key[7:] for key in documents if key.startswith("review:")} == {*found["reviews"], "rude"}
        assert {key[5:] for key in documents if key.startswith("page:")} == found["pages"].keys()
        members = {head: cluster["members"] for head, cluster in found["objects"].items()}
        assert {head: cluster["members"] for head, cluster in latest(system, "clusters").items()} == members
        counts = {head: count for head, cluster in found["objects"].items() if (count := cluster["rating"]["count"])}
        assert {head: rating["count"] for head, rating in latest(system, "ratings").items()} == counts
        eventually(lambda: not retired_topics(system.settings.get(KafkaSettings)))

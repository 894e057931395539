"""Random histories, in random order and batch sizes, against plain recomputations."""

import random
import re
from collections import Counter, defaultdict

import pytest

from tests.support import votes, world
from tests.support.systems import LocalSystem


def run_shuffled(system, events, rng):
    for kinds, event in events:
        assert system.runner.publish(kinds[:-1], [event]) == []
        for _ in range(rng.choice((0, 0, 1, 8, 30))):
            system.runner.step(rng)
    system.runner.settle(rng)


@pytest.mark.parametrize("seed", range(12))
def test_any_order_gives_the_answers_of_the_newest_records(tmp_path, seed):
    rng, events = random.Random(seed), world.history(seed)
    with LocalSystem(tmp_path / "shuffled", partitions=rng.randint(2, 4)) as system:
        run_shuffled(system, events, rng)
        found = world.answers(system)
        assert system.dead_letters() == []
    assert found == world.recomputed(events, tmp_path / "plain")

    current = world.newest(events)
    direct = {key: review["text"] for key, review in found["reviews"].items() if not review["source"]}
    assert direct == {key: event["text"] for key, event in current["reviews"].items()}
    assert found["pages"].keys() == current["pages"].keys()
    assert sorted(m for cluster in found["objects"].values() for m in cluster["members"]) == sorted(current["objects"])

    published = [review for review in found["reviews"].values() if review["status"] == "published"]
    counted = [review for review in published if review["object_id"] and not review["superseded"]]
    assert 0 < len(published) < len(found["reviews"])
    stars = Counter((review["object_id"], str(int(review["rating"]))) for review in counted)
    assert stars == +Counter(
        {(k, s): n for k, o in found["objects"].items() for s, n in o["rating"]["histogram"].items()}
    )
    for word, hits in found["scores"].items():
        assert hits.keys() == {review["id"] for review in published if word in review["text"].split()}

    links = defaultdict(list)
    for source, event in current["pages"].items():
        for target, anchor in re.findall(r'<a href="(.*?)">(.*?)</a>', event["html"]):
            links[target] += [(source, anchor)] if source != target else []
    assert found["backlinks"] == {url: sorted(links[url]) for url in world.URLS}


@pytest.mark.parametrize("seed", range(3))
def test_deleting_everything_leaves_nothing(tmp_path, seed):
    events = world.history(seed)
    gone = [(k, {"id": e.get("id"), "url": e.get("url"), "deleted": True}) for k, e in events]
    with LocalSystem(tmp_path) as system:
        run_shuffled(system, events + gone, random.Random(seed))
        found = world.answers(system)
    assert not any([found["reviews"], found["pages"], found["objects"], *found["backlinks"].values()])
    assert not any(found["scores"].values())


@pytest.mark.parametrize("seed", range(4))
def test_any_order_gives_the_same_votes_and_bursts(tmp_path, seed):
    rng, events = random.Random(seed), votes.disputes(seed)
    with LocalSystem(tmp_path / "shuffled", partitions=rng.randint(2, 4)) as system:
        run_shuffled(system, events, rng)
        found = world.answers(system)
        assert system.dead_letters() == []
    assert found == world.recomputed(events, tmp_path / "plain")

    by_voter, reviews = defaultdict(list), found["reviews"].values()
    for review in reviews:
        if review["status"] == "published" and review["object_id"] and review["rating"]:
            by_voter[review["object_id"], review["source"], review["author_id"] or review["id"]].append(review)
    stars = Counter()
    for (head, _, _), own in by_voter.items():
        counted = [review for review in own if not review["superseded"]]
        assert [review["published_at"] for review in counted] in ([], [max(r["published_at"] for r in own)])
        stars.update((head, str(int(review["rating"]))) for review in counted)
    assert stars == +Counter(
        {(k, s): n for k, o in found["objects"].items() for s, n in o["rating"]["histogram"].items()}
    )
    held = Counter(review["object_id"] for review in reviews if review["reasons"] == ["object_burst"])
    assert held == +sum((Counter({i["object_id"]: i["waiting"]}) for i in found["incidents"]), Counter())
    assert held and any(review["superseded"] for review in reviews)


@pytest.mark.parametrize(
    ("history", "seed"), [*((world.history, seed) for seed in range(3)), (votes.disputes, 5), (votes.disputes, 6)]
)
def test_a_store_restored_from_logged_rows_alone_goes_on_the_same(tmp_path, history, seed, monkeypatch):
    """Tables that stay out of the changelog must come back through reindex()."""
    from streams.runtime.partition import StagePartition

    rng, events, logs, commit = random.Random(seed), history(seed), defaultdict(list), StagePartition.commit

    def log_and_commit(task, mark=None):
        logs[task] += task.tables.logged_rows()
        commit(task, mark)

    monkeypatch.setattr(StagePartition, "commit", log_and_commit)
    with LocalSystem(tmp_path / "restored") as system:
        run_shuffled(system, events[::2], rng)
        for task, rows in logs.items():
            task.store.wipe()
            for start in range(0, len(rows), 37):
                task.restore(rows[start : start + 37], {})
        run_shuffled(system, events[1::2], rng)
        found = world.answers(system)
    assert found == world.recomputed(events, tmp_path / "plain")

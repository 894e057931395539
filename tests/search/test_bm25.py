"""Random edits, deletes, merges and restarts, against BM25F written plainly."""

import math
import random
import threading
import tracemalloc

import pytest
from msgspec.structs import replace

from sinks.search.errors import Deadline
from sinks.search.index import generation, index, lists, merging, segment
from sinks.search.index.budget import MemoryBudget
from sinks.search.query import pruning
from sinks.search.query.search import search
from sinks.search.records import key_of
from sinks.search.results import Request
from sinks.search.understanding.conditions import Condition
from tests.search.fed import FedSystem, cluster, review
from topics.catalogue import DOCUMENTS
from topics.internal.links import PageSignals
from topics.pages import PageDocument

WORDS = [a + b for a in "qzkv" for b in "bcdfghjklm"]  # too short to be corrected
WEIGHTS = {"title": 2, "text": 1}


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    """So that a few hundred reviews make long lists, many pages and merges of several slices and pieces."""
    monkeypatch.setattr(segment, "PAGE_BYTES", 96)
    monkeypatch.setattr(segment, "PIECE", 7)
    monkeypatch.setattr(merging, "SLICE_BYTES", 2000)
    monkeypatch.setattr(lists, "_KEPT_FROM", 200)
    monkeypatch.setattr(
        "sinks.search.sink.MemoryBudget", lambda _, folder: MemoryBudget(0.01, folder)
    )  # doc values go to files


def words(rng, most):
    return rng.choices(WORDS, [1 / (n + 1) for n in range(len(WORDS))], k=rng.randint(1, most))


def random_review(rng, key):
    title = " ".join(words(rng, 4)) if rng.random() < 0.4 else None
    status = rng.choice(["published"] * 4 + ["spam"])
    return review(key, " ".join(words(rng, 30)), title=title, status=status, rating=rng.randint(1, 5))


def plain_scores(reviews, phrase):
    listed = {r.id: {f: (getattr(r, f) or "").split() for f in WEIGHTS} for r in reviews if r.status == "published"}
    lengths = {field: [len(own[field]) for own in listed.values() if own[field]] for field in WEIGHTS}
    found = {}
    for key, fields in listed.items():
        for field, text in fields.items():
            if count := sum(text[n : n + len(phrase)] == phrase for n in range(len(text))):
                relative = len(text) * len(lengths[field]) / sum(lengths[field])
                found[key] = found.get(key, 0) + WEIGHTS[field] * count / (0.25 + 0.75 * relative)
    idf = math.log(1 + (len(listed) - len(found) + 0.5) / (len(found) + 0.5))
    return {key: idf * count * 2.2 / (count + 1.2) for key, count in found.items()}


def check(system, reviews, rng):
    may, phrase, banned = words(rng, rng.choice((3, 3, 20))), words(rng, 3), rng.choice(WORDS)
    parts = [plain_scores(reviews, [word]) for word in may]
    text, wanted = " ".join(may), {key for part in parts for key in part}
    if rng.random() < 0.5:
        parts.append(plain_scores(reviews, phrase))
        text, wanted = f'{text} "{" ".join(phrase)}"', set(parts[-1])
    if rng.random() < 0.3:
        text, wanted = f"{text} -{banned}", wanted - plain_scores(reviews, [banned]).keys()
    found = search(system.index.read(), Request("review", text, limit=1000), Deadline(60))
    scores = dict(zip((record.id for record in found.records), found.scores, strict=True))
    assert scores == pytest.approx({key: sum(part.get(key, 0) for part in parts) for key in wanted}), text
    assert (found.total, found.scores) == (len(wanted), sorted(found.scores, reverse=True))


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_those_of_the_live_reviews(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(generation, "QUIET_SECONDS", 0 if seed % 2 else 1e9)
    rng, live = random.Random(seed), {}
    with FedSystem(tmp_path / "edited") as system:
        for _ in range(120):
            keys = [f"r{rng.randrange(400)}" for _ in range(rng.choice((1, 1, 3, 60)))]
            if (fate := rng.random()) < 0.6:
                live |= {key: random_review(rng, key) for key in keys}
                system.put(*(live[key] for key in keys))
            elif fate < 0.7:
                live |= {key: replace(live[key], status="hidden") for key in keys if key in live}
                system.put(*(live[key] for key in keys if key in live))
            elif fate < 0.9:
                live = {key: own for key, own in live.items() if key not in keys}
                system.remove("review", *keys)
            elif fate < 0.97:
                system.sink.apply(DOCUMENTS, [(f"review:{key}", random_review(rng, key)) for key in keys])
                system.sink.discard()
            else:
                system.restart()
            for _ in range(rng.randrange(3)):
                system.index.maintain()
            check(system, live.values(), rng)
        with FedSystem(tmp_path / "fresh") as replica:
            replica.put(*live.values())
            for query in ({"q": "qb qf qm"}, {"sort": "rating", "facets": "stars,status", "status": "any"}):
                assert system.ask(**query) == replica.ask(**query)

        system.remove("review", *live)
        system.rest()
        tables = {key.partition(b"\0")[0] for key, _ in system.sink.store.scan(b"a", b"z")}
        assert tables == {b"state", b"changed", b"changes"}  # /v1/changes remembers the deletes


def first_pages(snapshot, request):
    found, cursor = [], None
    for _ in range(3):
        page = search(snapshot, request._replace(cursor=cursor), Deadline(60))
        found.append((page.total, [record.id for record in page.records], page.scores))
        if not (cursor := page.next):
            break
    return found


@pytest.mark.parametrize("seed", range(3))
def test_pruning_gives_exactly_the_hits_of_a_full_search(fed, seed, monkeypatch):
    rng, rare = random.Random(seed), ["книга", "книги", "книжный", "好吃", "kitap", "kitapları", "the"]
    rare += ["bbq", "barbecue", "air fryer", "airfryer"]
    monkeypatch.setattr(pruning, "FIRST_WINDOWS", 1)
    monkeypatch.setattr(pruning, "MIN_BYTES_PER_DOCUMENT", 0)

    def text(most):
        return " ".join(words(rng, most) + rng.sample(rare, rng.choice((0, 0, 1, 2))))

    for step in range(12):
        keys = [f"r{rng.randrange(3000)}" for _ in range(rng.choice((1, 70, 900)))]
        fed.put(*(replace(random_review(rng, key), text=text(5 + 4 * step)) for key in keys))
        originals = [f"http://a.test/{rng.choice(keys)}" if rng.random() < 0.2 else None for _ in keys]
        pages = zip(keys, originals, strict=True)
        fed.put(*(PageDocument(id=f"http://a.test/{key}", text=text(20), duplicate_of=other) for key, other in pages))
        fed.signal({f"http://a.test/{key}": PageSignals(rng.random(), [text(2)]) for key in keys[::9]})
        fed.remove("review", *(f"r{rng.randrange(3000)}" for _ in range(60)))
        for _ in range(rng.choice((0, 200))):
            fed.index.maintain()
        for _ in range(15):
            query = " ".join(rng.choice(["", "", "", "", "+", "-"]) + word for word in text(5).split())
            query += rng.choice(["", "", " kitab", " книгп"])
            request = Request(rng.choice(["review", "page"]), query, any_status=rng.random() < 0.2, limit=2)
            if request.type == "review" and rng.random() < 0.4:
                request = request._replace(conditions=[Condition("rating", rng.random() < 0.5, low=4)])
            answers = []
            for least in (0, math.inf):
                monkeypatch.setattr(pruning, "MIN_POSTINGS_BYTES", least)
                answers.append(first_pages(fed.index.read(), request))
            assert answers[0] == answers[1], request


@pytest.mark.parametrize("seed", range(3))
def test_kept_summaries_of_columns_give_the_hits_of_a_plain_sort(fed, seed, monkeypatch):
    rng, held = random.Random(seed), {}
    monkeypatch.setattr(index, "SETTLED_WINDOWS", 2)
    for _ in range(12):
        for key in (f"r{rng.randrange(2000)}" for _ in range(rng.choice((1, 70, 600)))):
            fields = {"rating": rng.choice([None, 1, 4, 5]), "sentiment": rng.choice([None, rng.uniform(-1, 1)])}
            held[key] = review(key, source=rng.choice("ab"), status=rng.choice(["published", "spam"]), **fields)
        fed.put(*held.values())
        fed.remove("review", *(held.pop(key).id for key in rng.sample(sorted(held), len(held) // 9)))
        for _ in range(rng.choice((0, 200))):
            fed.index.maintain()
        for _ in range(10):
            source, negated, any_status = rng.choice("ab"), rng.random() < 0.5, rng.random() < 0.3
            name, sign = rng.choice(["rating", "sentiment"]), rng.choice((1, -1))
            conditions = [Condition("source", False, source), Condition("rating", negated, low=4)]
            request = Request("review", "", conditions, any_status=any_status, sort="-" * (sign < 0) + name, limit=3)
            wanted = sorted(
                (math.inf if (value := getattr(one, name)) is None else sign * value, key_of(key), key)
                for key, one in held.items()
                if one.source == source and ((one.rating or 0) >= 4) != negated
                if any_status or one.status == "published"
            )
            pages = first_pages(fed.index.read(), request)
            assert {total for total, _, _ in pages} == {len(wanted)}
            assert [key for _, keys, _ in pages for key in keys] == [key for *_, key in wanted[:9]]


def test_a_reader_sees_whole_batches_while_the_writer_merges(fed):
    totals, done = set(), threading.Event()

    def put(version):
        fed.put(*(review(f"r{n}", f"soup v{version}") for n in range(version % 10, 200, 10)))

    def read():
        while not done.is_set():
            found = search(fed.index.read(), Request("review", "soup", limit=200), Deadline(60))
            totals.add((found.total, len({record.id for record in found.records})))

    for version in range(10):
        put(version)
    reader = threading.Thread(target=read)
    reader.start()
    for version in range(10, 70):
        put(version)
        fed.index.maintain()
    done.set()
    reader.join()
    assert totals == {(200, 200)}


def test_one_deleted_review_among_many_is_purged_in_time(tmp_path):
    with FedSystem(tmp_path, search={"purge_seconds": 0}) as system:
        system.put(*(review(f"r{n}", "soup") for n in range(50)), review("gone", "secret", source="leak"))
        system.remove("review", "gone")
        system.rest()
        assert system.get("/v1/index")["types"]["review"]["deleted"] == 0
        assert not any(b"secret" in row or b"leak" in row for _, row in system.sink.store.scan(b"a", b"z"))


def test_a_batch_allocates_the_same_in_a_small_index_as_in_a_large_one(fed):
    def allocated():
        peaks = []
        for n in range(3):  # one of them may have to grow the doc values
            tracemalloc.start()
            fed.put(review(f"r{n}", f"edit {len(peaks)}", rating=random.random() * 4 + 1, object_id=f"o{n}"))
            fed.put(cluster(f"o{n}", "Inn", phone=[str(random.random())]))
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        return min(peaks)

    def grow(keys):
        fed.sink.apply(DOCUMENTS, [(f"review:r{n}", review(f"r{n}", source=f"s{n}")) for n in keys])
        fed.put(*(cluster(f"o{n}", "Inn") for n in keys[::4]))

    grow(range(100))
    small = allocated()
    grow(range(100, 30_000))
    assert allocated() < small + 15_000  # under a byte for each document


def test_a_reader_keeps_its_view_through_edits_deletes_and_a_discarded_batch(fed):
    fed.put(*(review(f"r{n}", "soup") for n in range(5)))
    snapshot = fed.index.read()
    fed.put(review("r0", "tea"))
    fed.sink.apply(DOCUMENTS, [("review:r1", None)])
    fed.sink.discard()
    fed.remove("review", "r2")
    assert search(snapshot, Request("review", "soup"), Deadline(60)).total == 5
    assert sorted(fed.ids("soup")) == ["r1", "r3", "r4"]

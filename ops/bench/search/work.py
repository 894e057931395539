"""The reviews and the queries that both sides of the search benchmark get."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from string import ascii_lowercase
from threading import Barrier
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ops.bench.harness.measure import Cost
from ops.bench.harness.text import texts, vocabulary
from topics.packing import pack, unpack
from topics.reviews import ReviewDocument

BATCH = 4000  # the most that a sink is given at once
REVIEWS_PER_OBJECT, REVIEWS_PER_EDIT = 50, 10
_SOURCES, _TURN = 8, 50


class Query(NamedTuple):
    text: str = ""  # words or a phrase, which both sides write alike
    misspelt: bool = False
    source: str | None = None
    least_rating: int | None = None
    object_id: str | None = None


class Answers(NamedTuple):
    seconds: list[float]
    totals: list[int]


class Side(NamedTuple):
    cost: Cost
    figures: dict[str, float]
    answers: dict[str, Answers]


def objects_for(size: int) -> int:
    return size // REVIEWS_PER_OBJECT + 1


def reviews(ids: range, objects: int, seed: int) -> Iterator[ReviewDocument]:
    """Two in five have a title. Sources and objects are as unevenly reviewed as real ones."""
    rng, titles = random.Random(seed), texts(len(ids), seed + 1, median_words=4)
    for n, text in zip(ids, texts(len(ids), seed), strict=True):
        day, stars = int(rng.random() * 3360), 5 - int(rng.random() ** 2 * 5)
        source = f"s{int(rng.random() ** 2 * _SOURCES)}"
        yield ReviewDocument(
            id=f"{source}:{n}",
            source=source,
            title=next(titles) if n % 5 < 2 else None,
            text=text,
            rating=float(stars),
            sentiment=round((stars - 3) / 3 + rng.random() / 2 - 0.25, 2),
            author_id=f"a{int(rng.random() * objects * 20)}",
            published_at=f"{2015 + day // 336}-{day // 28 % 12 + 1:02}-{day % 28 + 1:02}T12:{n % 60:02}:00Z",
            lang="en",
            status="published",
            object_id=f"o{int(rng.random() ** 2 * objects)}",
        )


def write_work(path: Path, size: int, seed: int, count: int) -> dict[str, list[Query]]:
    """Write the reviews and their edits, and draw `count` queries of each sort from the texts that stay as they are.

    Common words are so asked often. An edit is a new text for an earlier review, and has an `updated_at`.
    """
    rng, stream, sample, edited = random.Random(seed), reviews(range(size), objects_for(size), seed), [], []
    rewritten = texts(size // REVIEWS_PER_EDIT, seed + 2)
    with path.open("wb") as file:
        while batch := list(islice(stream, BATCH * REVIEWS_PER_EDIT // (REVIEWS_PER_EDIT + 1))):
            edited += [replace(review, text=None) for review in batch[::REVIEWS_PER_EDIT]]
            kept = [review for n, review in enumerate(batch) if n % REVIEWS_PER_EDIT]
            sample += rng.choices(kept, k=count * len(batch) // size + 1) if kept else []
            for text in islice(rewritten, len(batch) // REVIEWS_PER_EDIT):
                batch.append(replace(rng.choice(edited), text=text, updated_at="2025-01-01T00:00:00Z"))
            file.write(len(data := pack(batch)).to_bytes(4) + data)
    queries: dict[str, list[Query]] = {"words": [], "phrases": [], "filters": [], "typos": []}
    for n, review in enumerate(rng.sample(sample, count)):
        words = (review.text or "").split()
        start = rng.randrange(len(words) - 2)
        queries["words"].append(Query(" ".join(dict.fromkeys(rng.sample(words, 1 + n % 3)))))
        queries["phrases"].append(Query(f'"{" ".join(words[start : start + 2 + n % 2])}"'))
        filtered = Query(rng.choice(words) if n % 3 else "", False, review.source, rng.randint(2, 5))
        queries["filters"].append(Query(object_id=review.object_id) if n % 3 == 2 else filtered)
        if long := [word for word in words if len(word) > 4]:
            queries["typos"].append(
                Query(" ".join([*rng.sample(words, n % 3), _misspelt(rng.choice(long), rng)]), True)
            )
    return queries


def _misspelt(word: str, rng: random.Random) -> str:
    """A letter is dropped, doubled, replaced or swapped with the next, so that no word of the texts comes out."""
    while True:
        at = rng.randrange(len(word) - 1)
        a, b = word[at], word[at + 1]
        typed = word[:at] + rng.choice((b, a + a + b, rng.choice(ascii_lowercase) + b, b + a)) + word[at + 2 :]
        if typed not in _known():
            return typed


@cache
def _known() -> set[str]:
    return set(vocabulary())


@contextmanager
def uncounted(cost: Cost) -> Iterator[None]:
    """Subtract this thread's time in a block from a cost."""
    began = time.thread_time()
    yield
    cost.cpu -= time.thread_time() - began


def batches(path: Path, cost: Cost) -> Iterator[list[ReviewDocument]]:
    """Read the reviews back, which does not count as indexing."""
    with path.open("rb") as file:
        while size := int.from_bytes(file.read(4)):
            with uncounted(cost):
                batch = unpack(file.read(size), list[ReviewDocument])
            yield batch


class Turns(NamedTuple):
    """The sides search by turns, so that each has the machine alone, and a change in its speed touches both."""

    barrier: Barrier
    first: bool

    @contextmanager
    def take(self) -> Iterator[None]:
        for _ in range(1 if self.first else 2):
            self.barrier.wait()
        yield
        if self.first:
            self.barrier.wait()


def ask(answer: Callable[[Query], int], queries: dict[str, list[Query]], turns: Turns) -> dict[str, Answers]:
    """Half of the queries warm the caches. The other half are timed, in CPU time, the first time they are asked."""
    found = {}
    for sort, asked in queries.items():
        found[sort] = Answers([], list(map(answer, asked[: len(asked) // 2])))
        for start in range(len(asked) // 2, len(asked), _TURN):
            with turns.take():
                for query in asked[start : start + _TURN]:
                    began = time.thread_time()
                    found[sort].totals.append(answer(query))
                    found[sort].seconds.append(time.thread_time() - began)
        turns.barrier.wait()
    return found


def milliseconds(seconds: list[float]) -> dict[str, float]:
    median, tail = np.percentile(seconds, [50, 99]).tolist()
    return {"p50_ms": 1000 * median, "p99_ms": 1000 * tail}

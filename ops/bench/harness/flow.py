"""The input of the end-to-end benchmarks, and one run of it through a live system."""

import random
import time
from collections import deque
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ops.bench import Options
from ops.bench.harness.companies import companies
from ops.bench.harness.measure import agree
from ops.bench.harness.system import System
from ops.bench.harness.text import texts
from ops.bench.harness.yardstick import Yardstick

_REVIEWS_PER_COMPANY = 10


class Work(NamedTuple):
    objects: Path
    reviews: Path
    events: int


def make_work(options: Options) -> Work:
    """The user's NDJSON files of objects and of reviews, or generated ones."""
    if options.files:
        agree(len(options.files) == 2, "it takes two NDJSON files, of objects and of reviews")
        objects, reviews = map(Path, options.files)
    else:
        objects, reviews = options.scratch / "objects.ndjson", options.scratch / "reviews.ndjson"
        catalog = list(companies(options.size // _REVIEWS_PER_COMPANY, options.seed))
        for path, events in ((objects, iter(catalog)), (reviews, _reviews(options, catalog))):
            with path.open("wb") as file:
                file.writelines(orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE) for event in events)
    return Work(objects, reviews, sum(len(chunk) for path in (objects, reviews) for chunk in chunks(path, 10_000)))


def _reviews(options: Options, catalog: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """One in twenty is a later copy. A few companies get many reviews, and each is named as one feed has it."""
    rng, recent = random.Random(options.seed), deque[tuple[str, int]](maxlen=5000)
    for n, text in enumerate(texts(options.size, options.seed)):
        day = rng.randrange(3000)
        if recent and rng.random() < 0.05:
            text, day = rng.choice(recent)
            text, day = f"{text} thanks", day + 30
        elif text.count(" ") > 30:
            recent.append((text, day))
        company = catalog[int(len(catalog) * rng.random() ** 2)]
        yield {
            "id": str(n),
            "source": f"site{n % 20}",
            "author_id": str(rng.randrange(options.size // 50 + 1)),
            "text": text,
            "rating": rng.choice((1, 2, 3, 4, 4, 5, 5, 5)),
            "published_at": str(date(2016, 1, 1) + timedelta(day)),
            "object": {name: company[name] for name in ("name", "address", "city", "country") if name in company},
        }


def chunks(path: Path, size: int) -> Iterator[list[bytes]]:
    with path.open("rb") as file:
        while chunk := list(islice(file, size)):
            yield chunk


def post(system: System, kinds: str, lines: list[bytes]) -> None:
    rejected = system.request("POST", f"/v1/{kinds}", b"".join(lines))["rejected"]
    agree(not rejected, f"events were rejected: {rejected[:1]}")


def flow(system: System, work: Work) -> dict[str, float]:
    """Publish it all over HTTP, and wait until it is searchable."""
    yardstick = Yardstick()
    before, started = system.cpu(), time.perf_counter()
    with yardstick.running():
        for kinds, path in (("objects", work.objects), ("reviews", work.reviews)):
            for chunk in chunks(path, 2000):
                post(system, kinds, chunk)
        system.settle()
    wall, cpu = time.perf_counter() - started, system.cpu_since(before)
    own = sum(seconds for name, seconds in cpu.items() if name != "kafka")
    return {
        "events_per_s": work.events / wall,
        "events_per_cpu_s": work.events / own,
        "yardstick_ms": yardstick.milliseconds,
        **{f"cpu_s_{name}": seconds for name, seconds in cpu.items()},
        **{f"peak_mb_{name}": mb for name, mb in system.peak_mb().items()},
    }

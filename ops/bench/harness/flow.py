"""The input of the end-to-end benchmarks, and one run of it through a live system."""

import random
import time
from collections import deque
from collections.abc import Iterable, Iterator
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
from ops.files.reader import Rejections
from ops.files.validation import Validation
from topics.errors import MolvaError

_REVIEWS_PER_COMPANY, _SHARE_BY_ID = 10, 0.5


class Work(NamedTuple):
    objects: Path
    reviews: Path
    events: int


def make_work(options: Options) -> Work:
    """Write NDJSON files of objects and of reviews: the valid rows of the user's two files, or generated ones."""
    objects, reviews = options.scratch / "objects.ndjson", options.scratch / "reviews.ndjson"
    if not options.files:
        events = write_events(objects, companies(max(1, options.size // _REVIEWS_PER_COMPANY), options.seed))
        events += write_events(reviews, _reviews(options, objects.read_bytes().splitlines()))
    elif len(options.files) == 2:
        events = write_events(objects, Validation(options.files[0], "objects", Rejections()))
        if not (count := write_events(reviews, Validation(options.files[1], "reviews", Rejections()))):
            raise MolvaError(f"{options.files[1]} holds no valid review.")
        events += count
    else:
        raise MolvaError("This benchmark takes two files: first objects, then reviews.")
    return Work(objects, reviews, events)


def write_events(path: Path, events: Iterable[object]) -> int:
    """Write NDJSON, and return the number of lines."""
    with path.open("wb") as file:
        return sum(bool(file.write(ndjson(event))) for event in events)


def ndjson(event: object) -> bytes:
    return orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)


def _reviews(options: Options, catalog: list[bytes]) -> Iterator[dict[str, Any]]:
    """Half mention their company by id, and half by name and address. One in twenty copies an earlier text.

    A few companies get many of the reviews.
    """
    rng, recent = random.Random(options.seed), deque[tuple[str, int]](maxlen=5000)
    for n, text in enumerate(texts(options.size, options.seed)):
        day = rng.randrange(3000)
        if recent and rng.random() < 0.05:
            text, day = rng.choice(recent)
            text, day = f"{text} thanks", day + 30
        elif text.count(" ") > 30:
            recent.append((text, day))
        company = orjson.loads(catalog[int(len(catalog) * rng.random() ** 2)])
        if rng.random() < _SHARE_BY_ID:
            mention = {"id": f"{company['source']}:{company['id']}"}
        else:
            mention = {name: company[name] for name in ("name", "address", "city", "country") if name in company}
        yield {
            "id": str(n),
            "source": f"site{n % 20}",
            "author_id": str(rng.randrange(options.size // 50 + 1)),
            "text": text,
            "rating": rng.choice((1, 2, 3, 4, 4, 5, 5, 5)),
            "published_at": str(date(2016, 1, 1) + timedelta(day)),
            "object": mention,
        }


def chunks(path: Path, size: int) -> Iterator[list[bytes]]:
    with path.open("rb") as file:
        while chunk := list(islice(file, size)):
            yield chunk


def post(system: System, kinds: str, lines: list[bytes]) -> None:
    rejected = system.request("POST", f"/v1/{kinds}", b"".join(lines))["rejected"]
    agree(not rejected, f"events were rejected: {rejected[:1]}")


def publish(system: System, kinds: str, path: Path) -> None:
    for chunk in chunks(path, 2000):
        post(system, kinds, chunk)


def flow(system: System, work: Work) -> dict[str, float]:
    """Publish the work over HTTP and wait until it is searchable. The CPU time is that of all processes, Kafka too."""
    yardstick = Yardstick()
    before, started = system.cpu(), time.perf_counter()
    with yardstick.running():
        publish(system, "objects", work.objects)
        publish(system, "reviews", work.reviews)
        system.settle()
    wall, cpu = time.perf_counter() - started, system.cpu_since(before)
    return {
        "events": work.events,
        "events_per_s": work.events / wall,
        "events_per_cpu_s": work.events / sum(cpu.values()),
        "yardstick_ms": yardstick.milliseconds,
        **{f"cpu_s_{name}": seconds for name, seconds in cpu.items()},
        **{f"peak_mb_{name}": mb for name, mb in system.peak_mb().items()},
    }

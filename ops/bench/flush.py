"""The cost of having the local broker flush every write. The size is the number of reviews in the bulk load.

Two systems run side by side, and only one's broker flushes. They take turns, so that machine noise affects both.
"""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ops.bench import Options
from ops.bench.harness.flow import chunks, make_work, post, publish
from ops.bench.harness.measure import agree
from ops.bench.harness.system import local_broker, running
from ops.broker.local import NEVER_FLUSH

SIZE, QUICK_SIZE = 40_000, 300

_SIDES = {"flushed": {}, "unflushed": NEVER_FLUSH}


def run(options: Options) -> dict[str, object]:
    work, singles = make_work(options), 3 if options.quick else 100
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)

    @contextmanager
    def timed(side: str, what: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        seconds[side, what].append(time.perf_counter() - began)

    with ExitStack() as stack:
        systems = {}
        for side, properties in _SIDES.items():
            address = stack.enter_context(local_broker(options.scratch / f"{side}-kafka", properties))
            systems[side] = stack.enter_context(running(options.scratch / side, "--brokers", address))
        warm_up, *bulk = chunks(work.reviews, max(1, options.size // 10))
        for system in systems.values():
            publish(system, "objects", work.objects)
            post(system, "reviews", warm_up)
            system.settle()
            system.rest()
        for chunk in bulk:
            for side, system in systems.items():
                with timed(side, "bulk"):
                    post(system, "reviews", chunk)
                    system.settle()
        for n in range(singles):
            for side, system in systems.items():
                with timed(side, "visible"):
                    with timed(side, "accepted"):
                        token = system.request("POST", "/v1/reviews", {"id": f"single-{n}", "rating": 4})["token"]
                    system.get(f"/v1/reviews/single-{n}", after=token)
        flushed, unflushed = (system.get("/v1/stats")["reviews"] for system in systems.values())
        agree(flushed == unflushed, "the two systems hold different reviews")
    figures: dict[str, object] = {}
    for side in _SIDES:
        figures[f"{side}_accepted_ms"] = 1000 * statistics.median(seconds[side, "accepted"])
        figures[f"{side}_visible_ms"] = 1000 * statistics.median(seconds[side, "visible"])
        figures[f"{side}_bulk_reviews_per_s"] = sum(map(len, bulk)) / sum(seconds[side, "bulk"])
    return figures | {"bulk_ratio": sum(seconds["unflushed", "bulk"]) / sum(seconds["flushed", "bulk"])}

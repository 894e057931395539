"""The load under which faults strike, and the record of what was acknowledged."""

import random
import threading
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

import orjson

from ops.bench.faults.rig import Rig
from ops.bench.harness.text import texts
from topics.catalogue import REVIEWS
from topics.errors import MolvaError, Unavailable
from topics.kafka.publisher import Publisher
from topics.topic import Message
from topics.validation.fields import iso

_OBJECTS, _PAGES = 40, 60
_EPOCH = datetime(2024, 1, 1, tzinfo=UTC)


class Load(threading.Thread):
    """Creates, edits and deletes through either replica. As a producer would, it repeats a write until it gets a 202.

    Versions would hide a doubled event, so each round also sends one bad event, whose dead letters can be counted.
    """

    def __init__(self, rig: Rig, seed: int, reviews_per_round: int) -> None:
        super().__init__(daemon=True)
        self._replicas, self._kafka, self._writing = rig.replicas, rig.kafka, rig.writing
        self._rng, self._texts, self._clock = random.Random(seed), texts(10**7, seed), count()
        self._publisher = Publisher(rig.kafka, timeout=60)
        self._reviews, self._made, self._last_text = reviews_per_round, 0, ""
        self.finish, self.abandon = threading.Event(), threading.Event()
        self.newest: dict[str, dict[str, dict[str, Any]]] = {"reviews": {}, "objects": {}, "pages": {}}
        self.bad_events: set[bytes] = set()
        self.counts, self._gone = Counter[str](), set[str]()

    def run(self) -> None:
        for number in count():
            with self._writing:
                self._round(number)
            if self.finish.wait(0.5):
                self.counts["rounds"] = number + 1
                return

    def delete_for_good(self, keys: Sequence[str]) -> None:
        """Delete reviews and never write them again, so that no later write can cover up their revival."""
        with self._writing:
            self._gone.update(own := [key for key in keys if key in self.newest["reviews"]])
            self._post("reviews", [{"id": key, "deleted": True} for key in own])

    def _round(self, number: int) -> None:
        self._post("reviews", [self._review() for _ in range(self._reviews)])
        self._post(*(("objects", [self._object()]) if number % 2 else ("pages", [self._page()])))
        try:
            bad = f"bad event {number}".encode()
            self._publisher.send([Message(REVIEWS.name, number % self._kafka.partitions, None, bad)])
            self.bad_events.add(bad)
        except Unavailable:
            self.counts["refused_writes"] += 1

    def _post(self, kinds: str, events: list[dict[str, Any]]) -> None:
        for event in events:
            event["updated_at"] = iso(_EPOCH + timedelta(seconds=next(self._clock)))
        for attempt in count(self._rng.randrange(len(self._replicas))):
            try:
                replica = self._replicas[attempt % len(self._replicas)]
                replica.request("POST", f"/v1/{kinds}", b"\n".join(map(orjson.dumps, events)))
                break
            except MolvaError:
                self.counts["refused_writes"] += 1
                if self.abandon.wait(0.1):
                    return
        self.counts["acknowledged_events"] += len(events)
        self.newest[kinds] |= {event.get("id") or event["url"]: event for event in events}

    def _review(self) -> dict[str, Any]:
        rng, fate = self._rng, self._rng.random()
        key = f"r{rng.randrange(self._made)}" if fate < 0.3 and self._made else None
        if not key or key in self._gone:
            key, self._made = f"r{self._made}", self._made + 1
        if fate < 0.08:
            return {"id": key, "deleted": True}
        if rng.random() > 0.1 or not self._last_text:  # the others are copies
            self._last_text = next(self._texts)
        about = {"id": f"o{rng.randrange(_OBJECTS)}"}
        return {"id": key, "text": self._last_text, "rating": rng.randint(1, 5), "author_id": key, "object": about}

    def _object(self) -> dict[str, Any]:
        twin = self._rng.randrange(_OBJECTS // 2)
        place = {"name": f"Corner Bakery {twin}", "phone": f"+1 503 555 01{twin:02}", "country": "US"}
        return {"id": f"o{self._rng.randrange(_OBJECTS)}", **place}

    def _page(self) -> dict[str, Any]:
        url, target = (f"http://site{n % 9}.test/{n}" for n in self._rng.sample(range(_PAGES), 2))
        return {"url": url, "html": f'<title>Notes</title><p>{next(self._texts)} <a href="{target}">more</a></p>'}

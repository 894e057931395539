"""Molva's side of the stage benchmark: a running total per user, on the machinery of every stage."""

import asyncio
import sys
from collections.abc import Sequence
from typing import Any

import msgspec

from streams.app import App
from streams.runtime.stage_loop import StageLoop
from streams.stage import Stage
from topics.catalogue import changelog
from topics.graph import Node
from topics.settings import Settings
from topics.topic import Form, Topic


class Event(msgspec.Struct):
    user: str
    amount: int
    note: str


class Total(msgspec.Struct):
    user: str
    total: int


EVENTS: Topic[Event] = Topic("events", Form.LOG, Event)
TOTALS: Topic[Total] = Topic("totals", Form.LOG, Total)
NODE = Node("ops.bench.stage.molva", reads=(EVENTS,), writes=(TOTALS,))


class Totals(Stage):
    def process(self, topic: Topic[Any], records: Sequence[Event]) -> None:
        totals = self.context.tables.records("totals", int)
        for event in records:
            total = (totals.get(event.user) or 0) + event.amount
            totals.put(event.user, total)
            self.context.send(TOTALS, event.user, Total(event.user, total))


STAGE = Totals


async def _main(brokers: str, prefix: str, folder: str) -> None:
    settings = Settings({"kafka": {"brokers": brokers, "prefix": prefix, "partitions": 1}, "storage": {"data": folder}})
    app = App("bench")
    app.host(StageLoop(NODE, settings, {changelog(NODE.name).name: prefix}))
    await app.run_until_stopped()


if __name__ == "__main__":
    asyncio.run(_main(*sys.argv[1:]))

"""Checking a file's events with the publisher's own rules."""

from argparse import Namespace
from collections.abc import Iterator
from typing import cast

import orjson

from ops.files.fields.rows import Row
from ops.files.reader import Rejections, read_rows
from topics.events import Kind
from topics.kafka.publisher import prepare
from topics.settings import KafkaSettings


class Validation:
    """Iterates over a file's valid events, reports the invalid ones, and counts repeated ids."""

    def __init__(self, path: str, kinds: str, rejections: Rejections, args: Namespace | None = None) -> None:
        self._path, self._kind, self._rejections = path, cast(Kind, kinds.removesuffix("s")), rejections
        self._rows = read_rows(path, kinds, rejections, args)
        self._valid, self._ids = 0, set[int]()

    def __iter__(self) -> Iterator[Row]:
        kafka = KafkaSettings()
        for line, row in self._rows:
            messages, rejected = prepare(self._kind, [(line, orjson.dumps(row))], kafka)
            if rejected:
                self._rejections.add(self._path, line, rejected[0].reason)
            else:
                self._valid += 1
                self._ids.add(hash(messages[0].key))
                yield row

    def summary(self) -> str:
        repeats = self._valid - len(self._ids)
        warning = f"; {repeats} repeat an id, and only the newest version of each will stand" if repeats else ""
        return f"{self._valid} valid, {self._rejections.count} rejected{warning}"

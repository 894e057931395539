"""A file of events as the live system would hold it, for the commands that need no broker."""

import time
from argparse import Namespace
from collections.abc import Iterator
from typing import cast

from ops.files.reader import Rejections, parse_file, read_valid
from processors.records.conflicts import merge
from processors.rules import RuleSet, parse_rules
from topics.events import Change, Kind, read_event


def read_changes(path: str, kinds: str, rejections: Rejections, args: Namespace | None = None) -> Iterator[Change]:
    """Every valid event of a file of `pages`, `reviews` or `objects`."""
    kind, now = cast(Kind, kinds.removesuffix("s")), int(time.time() * 1000)
    return read_valid(path, kinds, rejections, lambda line, row: read_event(kind, row, now, line), args)


def read_newest(path: str, kinds: str, rejections: Rejections, args: Namespace | None = None) -> list[Change]:
    """The newest version of each record that is not deleted, in the order of first appearance."""
    newest: dict[str, Change] = {}
    for change in read_changes(path, kinds, rejections, args):
        newest[change.id] = merge(newest.get(change.id), change)
    return [change for change in newest.values() if change.record is not None]


def read_rules(path: str | None) -> RuleSet:
    return parse_file(path, parse_rules) if path else RuleSet()

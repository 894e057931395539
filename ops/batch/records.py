"""A file of events as the live system would hold it, for the commands that need no broker."""

import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from ops.files.reader import Rejections, read_rows
from processors.records.conflicts import merge
from processors.rules import RuleSet, parse_rules
from topics.errors import MolvaError, Refused
from topics.events import Change, Kind, read_event


def read_changes(path: str, kinds: str, rejections: Rejections, args: Namespace | None = None) -> Iterator[Change]:
    """Every valid event of a file of `pages`, `reviews` or `objects`."""
    kind, now = cast(Kind, kinds.removesuffix("s")), int(time.time() * 1000)
    for line, row in read_rows(path, kinds, rejections, args):
        try:
            yield read_event(kind, row, now, line)
        except Refused as refusal:
            rejections.add(path, line, refusal.detail)


def read_newest(path: str, kinds: str, rejections: Rejections, args: Namespace | None = None) -> list[Change]:
    """The newest version of each record that is not deleted, in the order of first appearance."""
    newest: dict[str, Change] = {}
    for change in read_changes(path, kinds, rejections, args):
        newest[change.id] = merge(newest.get(change.id), change)
    return [change for change in newest.values() if change.record is not None]


def read_rules(path: str | None) -> RuleSet:
    try:
        return parse_rules(Path(path).read_bytes()) if path else RuleSet()
    except Refused as refusal:
        raise MolvaError(f"{path}: {refusal.detail}") from None

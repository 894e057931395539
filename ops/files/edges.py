"""Edge lists and lists of seed sites."""

import sqlite3
from argparse import Namespace
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from ops.files.reader import Rejections, read_rows
from processors.rank.edges import read_address, read_link, read_site, read_topic
from processors.rank.walk import Array
from topics.errors import Refused
from topics.internal.links import Link, Seeds, is_followed

T = TypeVar("T")


def read_graph(
    path: str, node_of: Callable[[object, str], str], rejections: Rejections, args: Namespace
) -> tuple[list[str], Array, Array]:
    """The node names, which are sites or pages, and the followed links as indexes into them."""
    places: dict[str, int] = {}
    sources, targets = array("i"), array("i")
    node = lru_cache(200_000)(node_of)

    def edge(row: dict[str, Any]) -> tuple[str, str, str]:
        source, target, rel = (str(row.get(name) or "") for name in ("source", "target", "rel"))
        return node(source, "source"), node(target, "target"), rel

    for _, (source, target, rel) in _valid(path, "edges", rejections, edge, args):
        ends = places.setdefault(source, len(places)), places.setdefault(target, len(places))
        if is_followed(rel):
            sources.append(ends[0])
            targets.append(ends[1])
    return list(places), np.asarray(sources), np.asarray(targets)


def read_seed_files(topics: str | None, trusted: str | None, rejections: Rejections) -> Seeds:
    by_topic = defaultdict(list)
    if topics:
        for _, (topic, site) in _valid(topics, "topics", rejections, lambda r: (read_topic(r.get("topic")), _site(r))):
            by_topic[topic].append(site)
    return Seeds([site for _, site in _valid(trusted, "sites", rejections, _site)] if trusted else [], by_topic)


def read_by_source(
    path: str, rejections: Rejections, args: Namespace | None = None
) -> Iterator[tuple[int, str, list[Link]]]:
    """Each source's first line, URL and links. The rows may come in any order, so they are sorted on disk."""
    rows = _valid(path, "edges", rejections, _edge, args)
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE edges (source, line, target, anchor, rel)")
        scratch.executemany(
            "INSERT INTO edges VALUES (?, ?, ?, ?, ?)",
            ((source, line, link.target, link.anchor, link.rel) for line, (source, link) in rows),
        )
        for source, group in groupby(scratch.execute("SELECT * FROM edges ORDER BY 1, 2"), lambda row: row[0]):
            found = list(group)
            yield found[0][1], source, [Link(*row[2:]) for row in found]


def _edge(row: dict[str, Any]) -> tuple[str, Link]:
    return read_address(row.get("source"), "source"), read_link(row)


def _site(row: dict[str, Any]) -> str:
    return read_site(row.get("site"))


def _valid(
    path: str, shape: str, rejections: Rejections, read: Callable[[dict[str, Any]], T], args: Namespace | None = None
) -> Iterator[tuple[int, T]]:
    for line, row in read_rows(path, shape, rejections, args):
        try:
            yield line, read(row)
        except Refused as refusal:
            rejections.add(path, line, refusal.detail)

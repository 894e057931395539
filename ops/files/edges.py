"""Edge lists and lists of seed sites."""

import sqlite3
from argparse import Namespace
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from ops.files.reader import Rejections, read_valid
from processors.rank.edges import read_address, read_link, read_site, read_topic
from processors.rank.walk import Array
from topics.internal.links import Link, Seeds, is_followed


def read_graph(
    path: str, node_of: Callable[[object, str], str], rejections: Rejections, args: Namespace
) -> tuple[list[str], Array, Array]:
    """The node names, which are sites or pages, and the followed links as indexes into them."""
    places: dict[str, int] = {}
    sources, targets = array("i"), array("i")
    node = lru_cache(200_000)(node_of)

    def edge(line: int, row: dict[str, Any]) -> tuple[str, str, str]:
        source, target, rel = (str(row.get(name) or "") for name in ("source", "target", "rel"))
        return node(source, "source"), node(target, "target"), rel

    for source, target, rel in read_valid(path, "edges", rejections, edge, args):
        ends = places.setdefault(source, len(places)), places.setdefault(target, len(places))
        if is_followed(rel):
            sources.append(ends[0])
            targets.append(ends[1])
    return list(places), np.asarray(sources), np.asarray(targets)


def read_seed_files(topics: str | None, trusted: str | None, rejections: Rejections) -> Seeds:
    by_topic = defaultdict(list)
    for topic, site in read_valid(topics, "topics", rejections, _topic_and_site) if topics else ():
        by_topic[topic].append(site)
    return Seeds(list(read_valid(trusted, "sites", rejections, _site)) if trusted else [], by_topic)


def read_by_source(
    path: str, rejections: Rejections, args: Namespace | None = None
) -> Iterator[tuple[int, str, list[Link]]]:
    """Each source's first line, URL and links. The rows may come in any order, so they are sorted on disk."""
    rows = read_valid(path, "edges", rejections, _edge, args)
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE edges (source, line, target, anchor, rel)")
        scratch.executemany("INSERT INTO edges VALUES (?, ?, ?, ?, ?)", rows)
        for source, group in groupby(scratch.execute("SELECT * FROM edges ORDER BY 1, 2"), lambda row: row[0]):
            found = list(group)
            yield found[0][1], source, [Link(*row[2:]) for row in found]


def _edge(line: int, row: dict[str, Any]) -> tuple[str, int, str, str, str]:
    source, link = read_address(row.get("source"), "source"), read_link(row)
    return source, line, link.target, link.anchor, link.rel


def _site(line: int, row: dict[str, Any]) -> str:
    return read_site(row.get("site"))


def _topic_and_site(line: int, row: dict[str, Any]) -> tuple[str, str]:
    return read_topic(row.get("topic")), _site(line, row)

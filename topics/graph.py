"""The whole flow, as data. Workers run the stages; every query service runs all the sinks."""

from dataclasses import dataclass
from typing import Any

from topics import catalogue as t
from topics.discovery import modules
from topics.topic import Topic


@dataclass(frozen=True)
class Node:
    name: str
    reads: tuple[Topic[Any], ...]
    writes: tuple[Topic[Any], ...] = ()


# In the order of the flow, as are the topics that each reads: settling walks them in this order. A stage that writes
# to a topic of its own does so only while it reads an earlier one.
STAGES = [
    Node("extract", reads=(t.PAGES, t.PAGE_CHANGES), writes=(t.PAGE_CHANGES, t.CHANGES, t.LINKS)),
    Node(
        "normalize",
        reads=(t.REVIEWS, t.OBJECTS, t.DECISIONS, t.CHANGES, t.RULES),
        writes=(t.CHANGES, t.RULES, t.SKETCHES, t.CATALOGS, t.PARTS),
    ),
    Node("dedup", reads=(t.RULES, t.SKETCHES), writes=(t.PARTS,)),
    Node("match", reads=(t.RULES, t.CATALOGS), writes=(t.PARTS,)),
    Node("assemble", reads=(t.RULES, t.PARTS), writes=(t.DOCUMENTS, t.CLUSTERS)),
]

SINKS = [
    Node("documents", reads=(t.DOCUMENTS, t.CLUSTERS)),
    Node("search", reads=(t.DOCUMENTS, t.CLUSTERS)),
    Node("links", reads=(t.LINKS,)),
]

for _extension in modules("topics.extensions").values():
    _extension.extend(STAGES, SINKS)


def all_topics() -> list[Topic[Any]]:
    found = [topic for node in (*STAGES, *SINKS) for topic in (*node.reads, *node.writes)]
    found += [t.DEAD_LETTERS, t.PAGE_SIGNALS, *(t.changelog(node.name) for node in STAGES)]
    return list({topic.name: topic for topic in found}.values())

"""Erasures, and the sink behind moderation, duplicate groups and authors' own reviews."""

from dataclasses import replace

from topics.catalogue import DOCUMENTS
from topics.graph import Node
from topics.posts import ERASURES, POSTS


def extend(stages: list[Node], sinks: list[Node]) -> None:
    for n, node in enumerate(stages):
        if node.name == "normalize":
            stages[n] = replace(node, reads=(*node.reads, ERASURES), writes=(*node.writes, ERASURES, POSTS))
    sinks.append(Node("reviews", reads=(DOCUMENTS, POSTS)))

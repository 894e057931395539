"""The crawl loop, and the way by which wrappers reach the stages that read pages."""

from dataclasses import replace

from topics.catalogue import PAGES
from topics.collecting import CRAWLS, EXTRACTION, FRONTIER, WRAPPERS
from topics.graph import Node


def extend(stages: list[Node], sinks: list[Node]) -> None:
    for n, node in enumerate(stages):
        if node.name == "extract":
            stages[n] = replace(node, reads=(EXTRACTION, *node.reads), writes=(*node.writes, WRAPPERS))
        elif node.name == "normalize":
            stages[n] = replace(node, writes=(*node.writes, EXTRACTION))
    stages.insert(0, Node("crawl", reads=(EXTRACTION, FRONTIER), writes=(FRONTIER, PAGES, CRAWLS)))
    sinks.append(Node("collect", reads=(CRAWLS, WRAPPERS)))

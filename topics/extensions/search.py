"""Search ranks pages by what the link graph says of them, too."""

from dataclasses import replace
from typing import Any

from topics.catalogue import PAGE_SIGNALS


def extend(stages: list[Any], sinks: list[Any]) -> None:
    sinks[:] = [replace(node, reads=(*node.reads, PAGE_SIGNALS)) if node.name == "search" else node for node in sinks]

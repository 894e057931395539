"""The match stage also feeds the identity sink."""

from dataclasses import replace
from typing import Any

from topics.identity import IDENTITY


def extend(stages: list[Any], sinks: list[Any]) -> None:
    at = next(n for n, node in enumerate(stages) if node.name == "match")
    stages[at] = replace(stages[at], writes=(*stages[at].writes, IDENTITY))
    sinks.append(type(stages[at])("identity", reads=(IDENTITY,)))

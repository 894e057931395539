"""Imported links, seed sites and the rules of ranking, on their way from decisions to the links sink."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from topics import catalogue as t
from topics.links import Link
from topics.parts import Part
from topics.topic import Form, Topic

if TYPE_CHECKING:
    from topics.graph import Node

LINK_DECISIONS: Topic[Part] = Topic("link-decisions", Form.SHUFFLE, Part)
IMPORTED_LINKS: Topic[list[Link]] = Topic("imported-links", Form.STATE, list[Link])  # by the URL of their source
RANK_INPUTS: Topic[dict[str, Any]] = Topic("rank-inputs", Form.STATE, dict[str, Any])  # rules, trusted, topic/NAME


def extend(stages: "list[Node]", sinks: "list[Node]") -> None:
    n = next(n for n, node in enumerate(stages) if node.name == "normalize")
    stages[n] = normalize = replace(stages[n], writes=(*stages[n].writes, LINK_DECISIONS))
    imports = replace(normalize, name="imports", reads=(t.RULES, LINK_DECISIONS), writes=(IMPORTED_LINKS, RANK_INPUTS))
    stages.insert(n + 1, imports)
    n = next(n for n, node in enumerate(sinks) if node.name == "links")
    sinks[n] = replace(sinks[n], reads=(*sinks[n].reads, IMPORTED_LINKS, RANK_INPUTS, t.PAGE_SIGNALS))

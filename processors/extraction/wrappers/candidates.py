"""Candidate selectors for an element, those most likely to survive a redesign first."""

import re
from collections.abc import Iterator

from processors.extraction.dom import Element, classes
from processors.extraction.vocabulary import words

_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_VARYING = words("wrappers", "varying")


def lasting_classes(node: Element) -> list[str]:
    """The element's classes, without those that encode a review's position, number or state."""
    names = [name for name in classes(node) if _NAME.fullmatch(name) and not re.search(r"(-\d+|\d{4,}|\D\d0?)$", name)]
    return [name for name in names if _VARYING.isdisjoint(re.split("[-_]+", name.lower()))][:4]


def names_of(node: Element) -> Iterator[str]:
    """CSS selectors that use only the element's own tag and attributes."""
    yield from (f".{name}" for name in lasting_classes(node))
    for attribute in ("data-testid", "data-hook", "data-test", "data-qa", "itemprop"):
        if _NAME.fullmatch(value := node.get(attribute, "")):
            yield f'[{attribute}="{value}"]'
    if numbered := re.fullmatch(r"([A-Za-z_-]{3,})\d+", node.get("id", "")):
        yield f'{tag_of(node)}[id^="{numbered[1]}"]'


def tag_of(node: Element) -> str:
    return str(node.tag) if _NAME.fullmatch(node.tag) else "*"


def selectors_of(node: Element, scope: Element) -> Iterator[str]:
    """Selectors by the element's own attributes, by an ancestor's, by its tag, and last by its path from the scope."""
    if node is scope:
        yield "."
        return
    yield from names_of(node)
    steps, above = [tag_of(node)], node.getparent()
    while above is not scope and len(steps) < 4:
        for name in names_of(above):
            yield " > ".join([name, *steps])
            yield from (f"{name} {own}" for own in names_of(node))
        steps, above = [tag_of(above), *steps], above.getparent()
    path = [node, *node.iterancestors()]
    path = path[: path.index(scope)][::-1]
    yield tag_of(node)
    yield "./" + "/".join(map(tag_of, path))
    yield "./" + "/".join(f"{tag_of(n)}[{1 + len(list(n.itersiblings(n.tag, preceding=True)))}]" for n in path)

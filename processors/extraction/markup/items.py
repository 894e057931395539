"""A common model for all review markup: typed items with named values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from processors.extraction.dom import Element
from processors.extraction.markup.loose_json import parse_loosely
from processors.extraction.values import clean

_MAX_ITEMS = 50_000
_WANTED = re.compile("eview|Recommendation|ddress|elephone|atitude")  # a review, or a business with some detail


@dataclass(eq=False, slots=True)
class Item:
    """A markup item. Property names are lower case with no vocabulary prefix, and texts are extracted lazily."""

    types: list[str]
    parent: "Item | None" = None
    role: str = ""  # the name under which its parent holds it
    values: dict[str, list["Item | Callable[[], str]"]] = field(default_factory=dict)
    own_text: Callable[[], str] | None = None
    node: Element | None = None  # where it stands in the page, unless it is JSON-LD

    def add(self, name: str, value: "Item | Callable[[], str]") -> None:
        self.values.setdefault(name, []).append(value)

    def item(self, *names: str) -> "Item | None":
        return next((v for name in names for v in self.values.get(name, ()) if isinstance(v, Item)), None)

    def items(self, *names: str) -> "list[Item]":
        return [value for name in names for value in self.values.get(name, ()) if isinstance(value, Item)]

    def text(self, *names: str) -> str | None:
        """The first text under any of the names. An item stands for its name."""
        for name in names:
            for value in self.values.get(name, ()):
                if text := value.label() if isinstance(value, Item) else value():
                    return text
        return None

    def plain(self, *names: str) -> str | None:
        """The first text that is not an item."""
        return next((t for n in names for v in self.values.get(n, ()) if not isinstance(v, Item) and (t := v())), None)

    def label(self) -> str | None:
        inner = self.item("name")
        parts = " ".join(filter(None, (self.plain("givenname"), self.plain("familyname"))))
        name = self.plain("name", "@value", "alternatename") or (inner and inner.plain("name", "@value")) or parts
        return name or (self.own_text() if self.own_text else None)


@lru_cache(maxsize=4096)
def local_name(name: str) -> str:
    """`Review` from `https://schema.org/Review` or `schema:Review`, in lower case."""
    return re.split("[/#:]", name[-200:].strip().rstrip("/"))[-1].lower()


def json_ld_items(root: Element) -> list[Item]:
    """The items of all blocks, with `@id` references resolved across them."""
    blocks = [node.text or "" for node in root.iter("script") if "ld+json" in node.get("type", "").lower()]
    if not any(map(_WANTED.search, blocks)):
        return []
    items, by_id = list[Item](), dict[str, Item]()
    todo: list[tuple[Any, Item | None, str]] = [(parse_loosely(block), None, "") for block in reversed(blocks)]
    while todo and len(items) < _MAX_ITEMS:
        value, parent, role = todo.pop()
        if isinstance(value, list):
            todo += [(inner, parent, role) for inner in reversed(value)]
        elif isinstance(value, dict):
            item = _json_item(value, by_id, items)
            if parent and item is not parent:
                parent.add(role, item)
                if item.parent is None or (role in ("review", "reviews") and item.role != role):
                    item.parent, item.role = parent, role
            for name, inner in reversed(value.items()):
                if name not in ("@context", "@type", "@id"):
                    todo.append((inner, None, "") if name == "@graph" else (inner, item, local_name(name)))
        elif parent and value is not None and not isinstance(value, bool):
            parent.add(role, _later(str(value)))
    return items


def _json_item(value: dict[str, Any], by_id: dict[str, Item], items: list[Item]) -> Item:
    given, key = value.get("@type") or value.get("type"), value.get("@id")
    types = [local_name(name) for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)]
    known = by_id.get(key) if isinstance(key, str) else None
    # Sites give the page's address as the @id of every review on it; those are not one item.
    if known and not (len(value) > 2 and known.values and (types != known.types or "review" in types)):
        known.types = known.types or types
        return known
    items.append(Item(types))
    if isinstance(key, str) and key and not known:
        by_id[key] = items[-1]
    return items[-1]


def _later(text: str) -> Callable[[], str]:
    return (cache if len(text) > 1000 else lambda read: read)(lambda: clean(text))

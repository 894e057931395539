"""Items from microdata and RDFa, which differ in little but the names of their attributes."""

from functools import cache, partial

from processors.extraction.dom import Element, text_of
from processors.extraction.markup.items import Item, local_name
from processors.extraction.values import clean

_MARKED = frozenset({"itemprop", "itemscope", "itemtype", "typeof", "property"})
_ADDRESSES = frozenset({"url", "sameas", "image", "contenturl"})
_MAX_REFERENCES = 20


def embedded_items(root: Element) -> list[Item]:
    nodes = [node for node in root.iter() if not _MARKED.isdisjoint(node.keys())]
    items, owners = dict[Element, Item](), dict[Element, Item | None]()
    loose: dict[str, list[tuple[str, Element]]] = {}
    for node in nodes:
        owner = _owner(node, items, owners)
        names = [local_name(name) for name in (node.get("itemprop") or node.get("property") or "").split()[:5]]
        types = node.get("itemtype") or node.get("typeof")
        if types is not None or "itemscope" in node.attrib:
            names = names or [local_name(name) for name in node.get("rel", "").split()[:5]]
            item = Item([local_name(name) for name in (types or "").split()], owner, names[0] if names else "")
            item.own_text, item.node, items[node] = partial(_value, node, ""), node, item
        for name in names:
            if owner:
                owner.add(name, items.get(node) or cache(partial(_value, node, name)))
            elif key := node.get("id") or (node.getparent() is not None and node.getparent().get("id")):
                loose.setdefault(key, []).append((name, node))
    for node, item in items.items():
        for key in node.get("itemref", "").split()[:_MAX_REFERENCES]:
            for name, other in loose.get(key, ())[:_MAX_REFERENCES]:
                item.add(name, items.get(other) or partial(_value, other, name))
                if (inner := items.get(other)) and inner is not item:
                    inner.parent = inner.parent or item
    return list(items.values())


def _owner(node: Element, items: dict[Element, Item], owners: dict[Element, Item | None]) -> Item | None:
    """The item of the nearest enclosing scope. Results are memoised, so each element is visited once."""
    climbed = []
    while (node := node.getparent()) is not None and node not in items and node not in owners:
        climbed.append(node)
    owner = None if node is None else items.get(node) or owners[node]
    owners.update(dict.fromkeys(climbed, owner))
    return owner


def _value(node: Element, name: str) -> str:
    given = node.get("content") or node.get("datetime") or (node.tag in ("data", "meter") and node.get("value"))
    if not given and (name in _ADDRESSES or node.tag == "link"):
        given = node.get("href") or node.get("src")
    return clean(given) if given else text_of(node) or clean(node.get("alt") or node.get("title") or "")

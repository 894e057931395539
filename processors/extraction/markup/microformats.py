"""Items from classic hReview and from h-review, under schema.org's names."""

from functools import cache, partial
from itertools import islice

from lxml import etree

from processors.extraction.dom import Element, classes, squeeze, text_of
from processors.extraction.markup.items import Item
from processors.extraction.vocabulary import VOCABULARY

_REVIEWS = etree.XPath("descendant::*[@class][contains(@class, 'hreview') or contains(@class, 'h-review')]")
_TYPES: dict[str, str] = VOCABULARY["microformats"]["types"]
_NAMES = {css: name for name, given in VOCABULARY["microformats"]["names"].items() for css in given.split()}
_NESTING = frozenset({"itemreviewed", "author"})
_DATED = frozenset({"datepublished", "ratingvalue", "bestrating", "worstrating", "latitude", "longitude"})


def microformat_items(root: Element) -> list[Item]:
    if not any(_type(node) == "review" for node in _REVIEWS(root)):
        return []
    items, reviews = list[Item](), list[Item]()
    todo: list[tuple[Element, Item | None]] = [(root, None)]
    while todo:
        node, owner = todo.pop()
        names = [_NAMES[css] for css in classes(node) if css in _NAMES]
        kind, inner = _type(node), owner
        if owner and "review" in owner.types and "summary" in classes(node):
            names.append("headline")
        if kind or (owner and _NESTING.intersection(names)):
            inner = Item([kind] if kind else [], owner, "review" if kind == "review" else "")
            inner.own_text, inner.node = cache(partial(_value, node, "name")), node
            items.append(inner)
            if kind == "review":
                reviews.append(inner)
        for name in names:
            if inner and inner is not owner and name in _NESTING and owner:
                owner.add(name, inner)
            elif holder := _holder(inner if name == "name" else owner, name):
                holder.add(name, cache(partial(_value, node, name)))
        # A rating inside a tag rates one aspect, not the whole.
        if "tag" not in node.get("rel", "").split():
            todo += [(child, inner) for child in reversed(node)]
    _share_subject(reviews, items)
    return reviews


def _holder(owner: Item | None, name: str) -> Item | None:
    """The item that should get a property. Sites nest a review's rating or text inside its subject or reviewer."""
    if owner and name in ("ratingvalue", "reviewbody", "datepublished") and "review" not in owner.types:
        return owner.parent if owner.parent and "review" in owner.parent.types else owner
    return owner


def _share_subject(reviews: list[Item], items: list[Item]) -> None:
    """A review that names no item is about the item of the page's only aggregate."""
    subjects = [subject for item in items if "aggregate" in item.types and (subject := item.item("itemreviewed"))]
    if len(subjects) == 1:
        for review in reviews:
            review.add("itemreviewed", subjects[0])


def _type(node: Element) -> str | None:
    return next((_TYPES[css] for css in classes(node) if css in _TYPES), None)


def _value(node: Element, name: str) -> str:
    if name in ("url", "image"):
        return str(node.get("href") or node.get("src") or text_of(node))
    if name != "reviewbody":
        for part in islice(node.iterdescendants(), 50):
            if "value-title" in classes(part) and part.get("title"):
                return squeeze(part.get("title"))
            if name in _DATED and "value" in classes(part):
                node = part
                break
    titled = (name in _DATED or node.tag == "abbr") and node.get("title")
    given = node.get("datetime") or (node.tag == "data" and node.get("value")) or node.get("content")
    if given or (titled and node.tag == "abbr"):
        return squeeze(given or titled)
    pictured = next((image.get("alt") or image.get("title") for image in node.iter("img")), None)
    return text_of(node) or squeeze(titled or pictured or "")

"""Reviews in schema.org markup: JSON-LD and microdata."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson
from selectolax.lexbor import LexborHTMLParser, LexborNode

from topics.errors import Refused
from topics.fields import present
from topics.packing import digest
from topics.reviews import Review, read_review
from topics.urls import site_of


def find_reviews(tree: LexborHTMLParser, url: str) -> list[Review]:
    items: list[Any] = [_item(node) for node in tree.css("[itemscope]:not([itemprop])")]
    for script in tree.css('script[type="application/ld+json"]'):
        with suppress(orjson.JSONDecodeError):
            items.append(orjson.loads(script.text()))
    reviews = {}
    for item, parent in _walk(items, None):
        with suppress(Refused):
            review = _review(item, parent, url)
            reviews[review.id] = review
    return list(reviews.values())


def _review(item: dict[str, Any], parent: object, url: str) -> Review:
    author, text = _text(item.get("author")), _text(item.get("reviewBody") or item.get("description"))
    name = _text(item.get("itemReviewed") or parent)
    rating = item["reviewRating"] if isinstance(item.get("reviewRating"), dict) else {}
    event = {
        "id": f"{digest(repr((author, text, name)).encode()):016x}",
        "source": site_of(url),
        "author": author,
        "text": text,
        "rating": rating.get("ratingValue"),
        "best": rating.get("bestRating"),
        "published_at": _text(item.get("datePublished")),
        "url": url,
        "object": {"name": name} if name else None,
    }
    return read_review(present(event))


def _walk(value: object, parent: object) -> Iterator[tuple[dict[str, Any], object]]:
    if isinstance(value, list):
        for inner in value:
            yield from _walk(inner, parent)
    elif isinstance(value, dict):
        if str(value.get("@type")).rpartition("/")[2] == "Review":
            yield value, parent
        else:
            yield from _walk(list(value.values()), value)


def _item(scope: LexborNode) -> dict[str, Any]:
    item: dict[str, Any] = {"@type": scope.attributes.get("itemtype"), "children": []}
    nodes = list(scope.iter())
    for node in nodes:
        name, nested = node.attributes.get("itemprop"), "itemscope" in node.attributes
        if name and nested:
            inner = _item(node)
            if item.setdefault(name, inner) is not inner:
                item["children"].append(inner)
        elif name:
            item.setdefault(name, node.attributes.get("content") or node.text())
        if not nested:
            nodes += node.iter()
    return item


def _text(value: object) -> str | None:
    name = value.get("name") if isinstance(value, dict) else value
    return " ".join(name.split()) if isinstance(name, str) else None

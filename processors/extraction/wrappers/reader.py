"""Running a wrapper on a page or on a JSON answer."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from processors.extraction.dom import squeeze, text_of
from processors.extraction.reviews import MAX_REVIEWS, RawReview
from processors.extraction.values import clean, parse_rating
from processors.extraction.wrappers.model import Field, Wrapper, as_field, listed
from processors.extraction.wrappers.selectors import select_html, select_json
from topics.validation.page_ids import normalize_url

JOINED = frozenset({"text", "pros", "cons"})  # these take every match, as a text has many paragraphs


class Reader:
    """Applies a wrapper to a document, which is the root element or parsed JSON."""

    def __init__(self, wrapper: Wrapper, document: Any) -> None:
        self._wrapper, self._document = wrapper, document
        self._select = select_json if wrapper.format == "json" else select_html
        found = self._first(document, Field(wrapper.review), None)
        if wrapper.format == "html":
            found = [node for node in found if etree.iselement(node)] or self._around_texts()
        self.records = found[: 2 * MAX_REVIEWS]
        self._nested = set(found) if wrapper.format == "html" else set()

    def raw_reviews(self) -> Iterator[RawReview]:
        described = {name: as_field(field) for name, field in self._wrapper.object.items()}
        of_page = {name: self.value(self._document, field) for name, field in described.items()}
        for record in self.records:
            values: dict[str, Any] = {
                name: self.value(record, as_field(field), joined=name in JOINED)
                for name, field in self._wrapper.fields.items()
            }
            subject = {name: self.value(record, field) or of_page[name] for name, field in described.items()}
            yield RawReview(**values, object={name: value for name, value in subject.items() if value})

    def next_page(self, base: str) -> str | None:
        if self._wrapper.next is None:
            return None
        field = as_field(self._wrapper.next)
        found: Any = next(iter(self._first(self._document, field, None)), None)
        href = found.get(field.attribute or "href") if etree.iselement(found) else found
        # An address is not cleaned as text is: "&copy=1" in its query is no entity.
        address = _transform(href, field) if isinstance(href, str) else None
        return normalize_url(address, base) if address else None

    def value(self, scope: Any, field: Field, *, joined: bool = False) -> str | None:
        found = self._first(scope, field, None if scope is self._document else self._nested)
        if field.count:
            texts = [str(len(found))] if found else []
        else:
            texts = [_text(value, field) for value in found[: 200 if joined else 5]]
        values = [value for text in texts if (value := _transform(text, field))]
        if not values:
            return None if field.default is None else _plain(field.default)
        return " ".join(values) if joined else values[0]

    def _first(self, scope: Any, field: Field, nested: set[Any] | None) -> list[Any]:
        for selector in listed(field.select):
            found = self._select(scope, selector)
            if nested:
                inside = nested.union(filter(etree.iselement, found)) if len(found) > 1 else nested
                found = [value for value in found if not _within(value, inside, scope)]
            if found:
                return found
        return []

    def _around_texts(self) -> list[Any]:
        """A fallback for a changed template: each review text's nearest ancestor that also holds an author."""
        if not {"text", "author"} <= self._wrapper.fields.keys():
            return []
        texts, authors = (self._anywhere(as_field(self._wrapper.fields[name])) for name in ("text", "author"))
        holders = {ancestor for author in authors for ancestor in author.iterancestors()}
        nearest = (next((up for up in text.iterancestors() if up in holders), None) for text in texts)
        return [node for node in dict.fromkeys(nearest) if node is not None and node.tag not in ("html", "body")]

    def _anywhere(self, field: Field) -> list[Any]:
        by_class = Field([selector for selector in listed(field.select) if re.match(r"\w*\.[\w-]", selector)])
        return [node for node in self._first(self._document, by_class, None) if etree.iselement(node)][:MAX_REVIEWS]


def _within(value: Any, others: set[Any], scope: Any) -> bool:
    """Whether an element belongs to a reply nested in the review, or lies inside another match."""
    if etree.iselement(value) and value is not scope:
        nested = False
        for ancestor in value.iterancestors():
            if ancestor is scope:
                return nested
            nested = nested or ancestor in others
    return False


def _text(value: Any, field: Field) -> str:
    if etree.iselement(value):
        return squeeze(value.get(field.attribute, "")) if field.attribute else text_of(value)
    return "" if isinstance(value, dict | list) else clean(_plain(value))


def _plain(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _transform(text: str, field: Field) -> str:
    if field.match:
        match = re.search(field.match, text)
        text = (match[1 if match.re.groups else 0] or "") if match else ""
    if field.remove:
        text = re.sub(field.remove, "", text)
    text = _plain(field.map.get(text.strip(), text.strip()))
    if field.divide:
        number = parse_rating(text)[0]
        text = "" if number is None else _plain(round(number / field.divide, 3))
    return text

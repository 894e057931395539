"""Running a wrapper on a page or on a JSON answer."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import Any

from lxml import etree

from processors.extraction.dom import squeeze, text_of
from processors.extraction.replies import is_marked_as_owners, is_marked_as_reply, is_thread, reply_within, without
from processors.extraction.reviews import MAX_REVIEWS, RawReview
from processors.extraction.values import clean, parse_rating
from processors.extraction.wrappers.model import Field, ReviewField, Wrapper, as_field, listed
from processors.extraction.wrappers.selectors import select_html, select_json

JOINED = frozenset({"text", "pros", "cons", "reply"})  # these take every match, as a text has many paragraphs
_REPLY_LEVELS = 6  # how far above a record its review, or the list of replies, may be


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
        for record, answer in self._with_replies():
            values = self._fields(record)
            if answer is not None and not values.get("reply"):
                values["reply"] = self._field(answer, "text") or text_of(answer)
            subject = {name: self.value(record, field) or of_page[name] for name, field in described.items()}
            yield RawReview(**values, object={name: value for name, value in subject.items() if value})

    def next_page(self, resolve: Callable[[str], str | None]) -> str | None:
        if self._wrapper.next is None:
            return None
        address = next(self._addresses(self._document, as_field(self._wrapper.next), None), None)
        return resolve(address) if address else None

    def _addresses(self, scope: Any, field: Field, nested: set[Any] | None) -> Iterator[str]:
        """An address is not cleaned as text is: "&copy=1" in its query is no entity."""
        for found in self._first(scope, field, nested)[:20]:
            href = found.get(field.attribute or "href") or found.get("src") if etree.iselement(found) else found
            if isinstance(href, str) and (address := _transform(href, field)):
                yield address

    def _field(self, record: Any, name: ReviewField) -> str | None:
        field = self._wrapper.fields.get(name)
        return None if field is None else self.value(record, as_field(field), joined=name in JOINED)

    def _fields(self, record: Any) -> dict[str, Any]:
        values: dict[str, Any] = {name: self._field(record, name) for name in self._wrapper.fields if name != "photos"}
        if photos := self._wrapper.fields.get("photos"):
            values["photos"] = list(self._addresses(record, as_field(photos), self._nested))
        if text := values.get("text"):
            own = without(text, values.get("reply"))
            marked = reply_within(record) if self._wrapper.format == "html" else None
            if marked is not None and text not in (shown := text_of(marked)):
                # The text's selector may match the reply's paragraphs, or an element around both.
                inside = self._field(marked, "text")
                own = without(without(own, shown), inside)
                values["reply"] = values.get("reply") or (None if is_thread(marked) else inside or shown)
            values |= {"text": own, "as_marked": {"text": text, **{n: values.get(n) for n in ("rating", "best")}}}
        return values

    def _with_replies(self) -> list[list[Any]]:
        """Each record that is a review, with the record after it that is the owner's reply, or None.

        Sites give a reply the template of a review. It has no rating, and is nested in its review or marked by a class.
        """
        if self._wrapper.format != "html" or not self.records:
            return [[record, None] for record in self.records]
        pairs, shared = list[list[Any]](), {self.records[0], *self.records[0].iterancestors()}
        all_marked = is_marked_as_reply(self.records[0])  # then the class is the site's word for a review
        for record in self.records:
            around = list(takewhile(lambda node: node not in shared, islice(record.iterancestors(), _REPLY_LEVELS)))
            nested = any(node in self._nested for node in islice(record.iterancestors(), _REPLY_LEVELS))
            marked = not all_marked and any(map(is_marked_as_reply, (record, *around)))
            own = [record, *takewhile(lambda node: node not in self._nested and not is_thread(node), around)]
            if not (pairs and (nested or marked)) or self._field(record, "rating"):
                pairs.append([record, None])
            elif pairs[-1][1] is None and (any(map(is_marked_as_owners, own)) or not any(map(is_thread, around))):
                pairs[-1][1] = record
        return pairs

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

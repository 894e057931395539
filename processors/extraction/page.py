"""Extracting a page's text, links, reviews and objects from a single parse."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from w3lib.encoding import html_body_declared_encoding

from processors.extraction.dom import Element, parse, squeeze, text_of
from processors.extraction.encoding import decode_named
from processors.extraction.links import find_links
from processors.extraction.main_text import main_text
from processors.extraction.markup.items import json_ld_items
from processors.extraction.markup.loose_json import parse_loosely
from processors.extraction.markup.microdata import embedded_items
from processors.extraction.markup.microformats import microformat_items
from processors.extraction.markup.schema import businesses, raw_reviews
from processors.extraction.reviews import RawReview, resolve
from processors.extraction.wrappers.model import Wrapper
from processors.extraction.wrappers.reader import Reader
from processors.text.language import detect_language
from topics.internal.links import Link
from topics.objects import Object
from topics.pages import Page, PageText
from topics.reviews import Review

MAX_TITLE = 500
MAX_TEXT = 200_000
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[]{])')
# Each markup's parser runs only if the source contains one of its markers, which is far cheaper than a tree search.
_MARKUP = (
    (json_ld_items, (b"json",)),
    (embedded_items, (b"itemscope", b"itemtype", b"typeof=", b"typeof =")),
    (microformat_items, (b"hreview", b"h-review")),
)
_OWN_LANGUAGES = ("en", "ru", "tr", "zh")


@dataclass
class Content:
    text: PageText
    links: list[Link] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    objects: list[Object] = field(default_factory=list)
    former_ids: dict[str, list[str]] = field(default_factory=dict)  # by a review's id
    skipped_links: Counter[str] = field(default_factory=Counter)
    wrapped: int = 0  # how many reviews the wrapper saw


def extract(page: Page, wrapper: Wrapper | None = None) -> Content:
    """Raises Refused for content that is binary or over a limit."""
    fetched_at = page.fetched_at or page.updated_at
    read = PageText(
        id=page.url,
        source=page.source,
        title=page.title,
        text=page.text,
        fetched_at=fetched_at,
        attributes=page.attributes,
    )
    content, declared = Content(read), ""
    sources: list[Iterable[RawReview]] = []
    described: list[dict[str, str]] = []
    if source := page.html:
        encoding = html_body_declared_encoding(source) or "utf-8"  # as it was served, which its links' queries follow
    else:
        source, encoding = decode_named(page.body_base64 or b"", page.content_type)
    document: Any = None
    if is_json(source):
        document = next(iter(parse_loosely(source)), None)
    elif source:
        document = parse(source)
        declared = _declared_language(document)
        read.title = read.title or _title(document)[:MAX_TITLE] or None
        read.text = read.text or main_text(document)[:MAX_TEXT] or None
        content.links = find_links(document, page.url, encoding, content.skipped_links)
        lowered = source.encode(errors="replace").lower()
        for items in (find(document) for find, signs in _MARKUP if any(sign in lowered for sign in signs)):
            sources.append(raw_reviews(items))
            described += businesses(items)
    read.lang = page.lang or _language(read.text or read.title or "", declared)
    month_first = read.lang == "en" and declared in ("", "en", "en-us")
    if wrapper and source and (wrapper.format == "json") == is_json(source):
        seen = list(Reader(wrapper, document).raw_reviews())
        content.wrapped = sum(bool(raw.text or raw.rating) for raw in seen)
        sources.insert(0, seen)
        month_first = month_first if wrapper.month_first is None else wrapper.month_first
    found = resolve(sources, described, page.url, fetched_at, month_first=month_first)
    content.reviews, content.objects, content.former_ids = found.reviews, found.objects, found.former_ids
    return content


def is_json(source: str) -> bool:
    return bool(_JSON.match(source))


def _title(root: Element) -> str:
    titles = (node for node in root.iter("title") if next(node.iterancestors("svg"), None) is None)
    if title := squeeze(next((node.text or "" for node in titles), "")):
        return title
    shared = (node.get("content", "") for node in root.iter("meta") if node.get("property") == "og:title")
    return squeeze(next(shared, "")) or next(map(text_of, root.iter("h1")), "")


def _declared_language(root: Element) -> str:
    return str(root.get("lang") or root.get("xml:lang") or "").strip().lower().replace("_", "-")


def _language(text: str, declared: str) -> str | None:
    """The page's language. Templates often declare `en` wrongly, so detection overrides the languages that it knows."""
    code = declared.partition("-")[0] if re.fullmatch("[a-z]{2,3}(-.*)?", declared) else None
    return code if code and code not in _OWN_LANGUAGES else detect_language(text) or code

"""Parsing a page, once and within limits, and reading the text of its elements."""

import re
from typing import Any

from lxml import etree

from processors.extraction.encoding import refuse_binary
from processors.extraction.vocabulary import words
from topics.errors import Refused
from topics.pages import MAX_PAGE_BYTES

Element = Any  # lxml ships no types

MAX_TAGS = 400_000
MAX_DEPTH = 2048  # libxml2's own limit
_MAX_TEXT, _STEP = 200_000, 20  # of one element; each tag counts as a step of so many characters

BLOCKS = words("tags", "blocks")
UNSEEN = words("tags", "unseen")
_BREAKS = BLOCKS | {"br", "td", "th"}
_EARLY_END = re.compile(rb"</(?:body|html|BODY|HTML)\s*>")
_ATTRIBUTE = rb"""[^\s<>=/"']++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+))?+[\s/]*+"""
_CROWDED = re.compile(rb"<[a-zA-Z][^\s<>/]*+[\s/]++(?=[^<]{2000})(?:%b){1000}" % _ATTRIBUTE)


def parse(html: str) -> Element:
    """Parse HTML and return the root. Raises Refused, naming the limit, for a page that exceeds one."""
    refuse_binary(html)
    data = html.encode(errors="replace")
    if len(html) > MAX_PAGE_BYTES:
        raise Refused("too_large", f"the page has more than {MAX_PAGE_BYTES} characters")
    if data.count(b"<") > MAX_TAGS:
        raise Refused("too_many_tags", f"the page has more than {MAX_TAGS} tags")
    if _CROWDED.search(data):  # the parser takes quadratic time over one tag's attributes
        raise Refused("too_many_attributes", "a tag has 1000 attributes or more")
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    # Browsers read on after a stray </body> or </html>, which libxml2 does not.
    root = etree.fromstring(_EARLY_END.sub(b"", data) or b" ", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise Refused("too_deep", f"tags are nested more than {MAX_DEPTH} deep")
    return etree.Element("html") if root is None else root


def squeeze(text: str) -> str:
    return " ".join(text.split())


def text_of(element: Element) -> str:
    """An element's visible text on one line, truncated so that nested elements cannot make the work quadratic."""
    if not len(element):
        return squeeze((element.text or "")[:_MAX_TEXT])
    pieces, size = list[str](), 0
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        if node.tag in _BREAKS:
            pieces.append(" ")
        if event == "end":
            text = None if node is element else node.tail
        elif node.tag in UNSEEN and node is not element:
            walk.skip_subtree()
            continue
        else:
            text = node.text
        pieces.append(text or "")
        if (size := size + len(pieces[-1]) + _STEP) > _MAX_TEXT:
            break
    return squeeze("".join(pieces)[:_MAX_TEXT])


def classes(element: Element) -> list[str]:
    names: list[str] = element.get("class", "").split()
    return names

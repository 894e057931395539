"""The links of a page."""

import re
from collections import Counter
from itertools import islice

from processors.extraction.dom import UNSEEN, Element, squeeze, text_of
from processors.urls import resolver
from topics.internal.links import Link
from topics.validation.page_ids import normalize_url

MAX_LINKS = 5000
MAX_ANCHOR = 200
MAX_REL = 100
MAX_LINK_BYTES = 450_000  # all links of a page travel in one message


def base_of(root: Element, url: str) -> str:
    """The address against which the page's links are resolved."""
    href = next((node.get("href") for node in root.iter("base") if node.get("href")), None)
    return (normalize_url(href, url) if href else None) or url


def robots_directives(root: Element, agent: str = "molva") -> set[str]:
    """What the page's meta tags tell all robots, or this one."""
    given = (node.get("content", "") for node in root.iter("meta") if node.get("name", "").lower() in ("robots", agent))
    found = {word for content in given for word in re.findall(r"[\w-]+(?::\s*[\w-]+)?", content.lower())}
    return found | {"noindex", "nofollow"} if "none" in found else found


def find_links(root: Element, url: str, encoding: str, skipped: Counter[str]) -> list[Link]:
    """Distinct links in the page's order. `skipped` counts the others: malformed, not_http and over_limit."""
    base, links, size = base_of(root, url), dict[Link, None](), 0
    resolve = resolver(base, encoding)
    nofollow = "nofollow" if "nofollow" in robots_directives(root) else ""
    for node in root.iter("a", "area"):
        if (href := node.get("href")) is None:
            continue
        if len(links) >= MAX_LINKS or size > MAX_LINK_BYTES:
            skipped["over_limit"] += 1
        elif target := resolve(href.partition("#")[0]):
            if rel := node.get("rel"):
                rel = " ".join(dict.fromkeys(f"{rel[:MAX_REL].lower()} {nofollow}".replace(",", " ").split()))
            link = Link(target, _anchor(node)[:MAX_ANCHOR], rel or nofollow)
            if link not in links:
                links[link] = None
                size += len(target) + len((link.anchor + link.rel).encode()) + 10
        else:
            scheme, colon, _ = href.strip().lower().partition(":")
            foreign = colon and scheme[:1].isalpha() and scheme not in ("http", "https") and "/" not in scheme
            skipped["not_http" if foreign else "malformed"] += 1
    return list(links)


def _anchor(node: Element) -> str:
    inner = node
    if len(node) == 1 and not node.text and not node[0].tail and node[0].tag not in UNSEEN:
        inner = node[0]
    if not len(inner) and (text := " ".join((inner.text or "").split())):
        return text
    if next(node.iterdescendants("a"), None) is not None:
        return squeeze(node.text or "")  # an unclosed link, which a browser ends where the next begins
    if text := text_of(node):
        return text
    described = (part.get("alt") or part.get("aria-label") or part.get("title") for part in islice(node.iter(), 20))
    return squeeze(next(filter(None, described), ""))

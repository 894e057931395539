"""Everything that one page holds."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from processors.extraction.markup import find_reviews
from processors.text.language import detect_language
from topics.links import Link
from topics.pages import Page, PageText
from topics.reviews import Review
from topics.urls import normalize_url


class Content(NamedTuple):
    text: PageText
    links: list[Link]
    reviews: list[Review]


def extract(page: Page) -> Content:
    title, text, links, reviews = page.title, page.text, list[Link](), list[Review]()
    if html := page.html or _decode(page):
        tree = LexborHTMLParser(html)
        reviews = find_reviews(tree, page.url)
        for node in tree.css("a[href]"):
            if target := normalize_url(node.attributes["href"] or "", page.url):
                links.append(Link(target, " ".join(node.text().split())[:200], node.attributes.get("rel") or ""))
        heading = tree.css_first("title")
        title = title or (heading.text().strip() if heading else None)
        tree.strip_tags(["script", "style", "noscript", "nav", "footer"])
        text = text or (" ".join(tree.body.text(separator=" ").split()) if tree.body else None)
    read = PageText(
        id=page.url,
        source=page.source,
        title=title,
        text=text,
        lang=page.lang or detect_language(text or ""),
        fetched_at=page.fetched_at or page.updated_at,
        attributes=page.attributes,
    )
    return Content(read, list(dict.fromkeys(links)), reviews)


def _decode(page: Page) -> str:
    charset = (page.content_type or "").partition("charset=")[2].strip('" ')
    try:
        return (page.body_base64 or b"").decode(charset or "utf-8", "replace")
    except LookupError:
        return (page.body_base64 or b"").decode("utf-8", "replace")

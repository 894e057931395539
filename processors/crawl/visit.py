"""Interpreting a response: whether to keep or delete the page, and which URLs to fetch next."""

import re
from dataclasses import dataclass, field
from typing import Any

from processors.crawl.sitemaps import is_sitemap, read_sitemap
from processors.extraction.dom import Element, parse
from processors.extraction.encoding import decode_named
from processors.extraction.links import base_of, robots_directives
from processors.extraction.markup.loose_json import parse_loosely
from processors.extraction.page import is_json
from processors.extraction.vocabulary import words
from processors.extraction.wrappers.model import Wrapper
from processors.extraction.wrappers.reader import Reader
from processors.urls import resolver, site_of
from topics.errors import Refused
from topics.internal.crawls import Done, Failure, Fetch, Fetched, Outcome, Target
from topics.validation.page_ids import normalize_url

MAX_TARGETS = 50_000
_PAGE_RELATIONS = words("crawl", "page_relations")
_LATER_PAGE = re.compile(r"[?&/_-](page|pagen_\d|sayfa|pg|p|start|offset)[=/_-]?\d+", re.IGNORECASE)
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_REFRESH_SECONDS = 30  # a longer delay ends a session or reloads the page; it does not say that the page has moved


@dataclass
class Visit:
    outcome: Outcome
    targets: list[Target] = field(default_factory=list)
    deletes: bool = False  # the address no longer holds a page of its own
    canonical: str = ""
    failure: Failure | None = None

    def event(self, answer: Fetched) -> dict[str, Any] | None:
        """What to publish to the topic of pages."""
        event = {"url": answer.url, "fetched_at": answer.fetched_at}
        if self.outcome == "page":
            return event | {"body_base64": answer.body, "content_type": answer.headers.get("content-type")}
        return event | {"deleted": True} if self.deletes else None

    def report(self, answer: Fetched) -> Done:
        etag, modified = (answer.headers.get(name, "") for name in ("etag", "last-modified"))
        return Done(answer.crawl, answer.url, self.outcome, etag, modified, self.canonical, self.failure)


def visit(fetch: Fetch, answer: Fetched, wrapper: Wrapper | None, agent: str) -> Visit:
    try:
        seen = _interpret(fetch, answer, wrapper, agent)
    except Refused as refusal:
        seen = Visit("failed", failure=Failure(fetch.url, refusal.reason, refusal.detail))
    listed = filter(None, (normalize_url(url, fetch.url) for url in answer.sitemaps))
    seen.targets = [*seen.targets[:MAX_TARGETS], *(Target(url, "sitemap") for url in listed)]
    return seen


def _interpret(fetch: Fetch, answer: Fetched, wrapper: Wrapper | None, agent: str) -> Visit:
    status, url = answer.status, answer.url
    if answer.failure:
        return Visit("disallowed" if answer.failure.reason == "disallowed" else "failed", failure=answer.failure)
    if status == 304:
        return Visit("unchanged")
    if status in (404, 410):
        return Visit("gone", deletes=True)
    if status in (301, 302, 303, 307, 308):
        target = normalize_url(answer.headers.get("location", ""), url)
        if not target or target == url:
            raise Refused("bad_redirect", "the redirect leads to itself or to no HTTP address")
        return Visit("redirect", [Target(target, "redirect")], deletes=status in (301, 308))
    if status not in (200, 203):
        raise Refused("http_error", f"the answer has status {status}")
    if not answer.body:
        return Visit("not_html")
    if is_sitemap(answer.body):
        return Visit("sitemap", read_sitemap(answer.body, url))
    content_type = answer.headers.get("content-type", "").lower()
    source, encoding = decode_named(answer.body, content_type)
    rules = _header_directives(answer.headers.get("x-robots-tag", ""), agent)
    if is_json(source):
        if not wrapper or wrapper.format != "json":
            return Visit("not_html")
        following = Reader(wrapper, next(iter(parse_loosely(source)), None)).next_page(resolver(url))
        return _apply_directives(rules, Visit("page", [Target(following, "next")] if following else []))
    if content_type and "html" not in content_type:
        return Visit("not_html")
    root = parse(source)
    return _apply_directives(rules | robots_directives(root, agent.lower()), _read(fetch, root, wrapper, encoding))


def _apply_directives(rules: set[str], seen: Visit) -> Visit:
    targets = [] if rules & {"nofollow", "none"} else seen.targets
    if rules & {"noindex", "none"}:
        return Visit("noindex", targets, deletes=True)
    return Visit(seen.outcome, targets, seen.deletes, seen.canonical)


def _header_directives(header: str, agent: str) -> set[str]:
    """The directives of X-Robots-Tag that apply to this agent. `header` has one line per header."""
    found = set()
    for line in header.lower().split("\n"):
        named = re.match(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:", line)
        if not named or named[1] == agent.lower():
            found |= {word.strip() for word in line[named.end() if named else 0 :].split(",")}
    return found


def _read(fetch: Fetch, root: Element, wrapper: Wrapper | None, encoding: str) -> Visit:
    url, base, canonical = fetch.url, base_of(root, fetch.url), None
    resolve, hrefs = resolver(base, encoding), dict[str, None]()
    for node in root.iter("a", "area", "link", "frame", "iframe", "meta"):
        href, rel = node.get("href") or node.get("src"), set(node.get("rel", "").lower().split())
        if node.tag == "meta":
            refresh = node.get("http-equiv", "").lower() == "refresh" and _REFRESH.match(node.get("content", ""))
            href = refresh[2] if refresh and int(refresh[1]) <= _REFRESH_SECONDS else None
        elif node.tag == "link" and "canonical" in rel:
            canonical = canonical or resolve(href or "")
        if node.tag == "link" and ("type" in node.attrib or not (rel & _PAGE_RELATIONS or node.get("hreflang"))):
            continue
        if href and "nofollow" not in rel:
            hrefs[href.partition("#")[0]] = None
    urls = dict.fromkeys(map(resolve, hrefs))
    targets = [Target(target) for target in urls if target and target != url]
    if wrapper and wrapper.format == "html" and (following := Reader(wrapper, root).next_page(resolve)):
        targets.insert(0, Target(following, "next"))
    if canonical and not fetch.keep and _is_copy_of(url, canonical, paged=bool(wrapper and wrapper.next)):
        return Visit("canonical", targets, deletes=True, canonical=canonical)
    return Visit("page", targets)


def _is_copy_of(url: str, canonical: str, *, paged: bool) -> bool:
    """Whether to trust rel=canonical. Sites wrongly point a list's later pages at its first, and any page at home."""
    if canonical == url or site_of(canonical) != site_of(url) or paged:
        return False
    if (later := _LATER_PAGE.search(url)) and later[0][1:] not in canonical:
        return False
    path = url.split("/", 3)[3].partition("?")[0]
    return bool(canonical.split("/", 3)[3]) or not path or path.startswith("index.")

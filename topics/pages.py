"""Pages: as fetched, as read, and as served."""

from typing import Any

import msgspec

from topics.validation.fields import build, instant, invalid, iso
from topics.validation.page_ids import MAX_URL, normalize_url

MAX_PAGE_BYTES = 16 * 2**20


class Page(msgspec.Struct, kw_only=True, omit_defaults=True, tag="page", tag_field="_"):
    """A page as it was fetched or saved, under its normalised URL."""

    url: str
    source: str | None = None
    html: str | None = None
    body_base64: bytes | None = None
    content_type: str | None = None
    title: str | None = None
    text: str | None = None
    status: int = 200
    lang: str | None = None
    fetched_at: str | None = None
    updated_at: str | None = None
    attributes: dict[str, Any] = msgspec.field(default_factory=dict)


class PageFields(msgspec.Struct, kw_only=True):
    id: str
    source: str | None = None
    title: str | None = None
    text: str | None = None
    lang: str | None = None
    fetched_at: str | None = None
    attributes: dict[str, Any] = msgspec.field(default_factory=dict)


class PageText(PageFields, kw_only=True, omit_defaults=True, tag="page_text", tag_field="_"):
    """What extraction read from a page."""


class PageDocument(PageFields, kw_only=True, tag="page"):
    """A page with all that the stages found out about it."""

    duplicate_of: str | None = None
    relation: str | None = None


def page_id(event: dict[str, Any]) -> str:
    url = event.get("url")
    if url is None:
        raise invalid("url", "is required")
    if not isinstance(url, str) or not (normal := normalize_url(url)):
        raise invalid("url", f"must be an http or https address of at most {MAX_URL} characters")
    return normal


def read_page(event: dict[str, Any]) -> Page | None:
    """The page, or None if its status says that it is gone."""
    fields = event | {"url": page_id(event)}
    if "fetched_at" in event:
        fields["fetched_at"] = iso(instant(event["fetched_at"], "fetched_at"))
    page = build(Page, fields)
    if page.status in (404, 410):
        return None
    if not 200 <= page.status < 300:
        raise invalid("status", f"{page.status} is neither a page (2xx) nor a page that is gone (404, 410)")
    if not (page.html or page.body_base64 or page.text or page.title):
        raise invalid("html", "a page needs html, body_base64, or title and text")
    return page

"""Sitemaps and sitemap indexes, as XML, gzipped or not."""

import html
import re
from itertools import islice

from processors.crawl.compression import inflate
from topics.internal.crawls import Target
from topics.validation.page_ids import normalize_url

MAX_URLS, MAX_BYTES = 50_000, 50 * 2**20  # the protocol's own limits
_ROOT = re.compile(rb"<(\w{1,20}:)?(urlset|sitemapindex)[\s>]")


def read_sitemap(body: bytes, url: str) -> list[Target] | None:
    """A sitemap's URLs, or None if the body is not a sitemap. No XML parser is used, so no entity is expanded."""
    if body.startswith(b"\x1f\x8b"):
        body = inflate(body, "gzip", MAX_BYTES)
    if root := _ROOT.search(body, 0, 4096):
        pattern = rb"<%bloc>\s*+(?:<!\[CDATA\[\s*+)?([^<\s]{1,4096}?)\s*+(?:\]\]>\s*+)?<" % (root[1] or b"")
        found = (html.unescape(_entities(match[1].decode(errors="replace"))) for match in re.finditer(pattern, body))
    elif re.match(rb"(\xef\xbb\xbf)?\s*https?://\S+\s*(\n|\Z)", body):
        found = (match[0].decode(errors="replace") for match in re.finditer(rb"https?://\S+", body))
    else:
        return None
    urls = filter(None, (normalize_url(address, url) for address in islice(found, MAX_URLS)))
    return [Target(address, "sitemap" if root and root[2] == b"sitemapindex" else "link") for address in urls]


def _entities(text: str) -> str:
    """Escape a bare ampersand, or `&copy=1` would be read as the entity for ©."""
    return re.sub(r"&(?!#?\w{1,8};)", "&amp;", text)

"""Sitemaps: XML and its indexes, RSS, Atom and plain text, gzipped or not."""

import io
import re
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from processors.crawl.compression import inflate, inflate_start
from topics.errors import Refused
from topics.internal.crawls import Target
from topics.validation.page_ids import normalize_url

MAX_URLS, MAX_BYTES = 50_000, 50 * 2**20  # the protocol's own limits
HEAD_BYTES = 4096
GZIP = b"\x1f\x8b"

_MAX_MARKS = 3_000_000  # tags and ampersands, which is 60 for each of 50,000 entries
_ROOT = re.compile(rb"<(?:\w{1,20}:)?(urlset|sitemapindex|rss|feed|RDF|html|HTML|body)[\s>]")
_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*https?://\S+\s*(\n|\Z)")
_AMPERSAND = re.compile(rb"&(?:amp;|(?!#\w{1,8};|apos;|quot;|[lg]t;))")
_CDATA = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_ADDRESS_IN = {"url": "loc", "sitemap": "loc", "urlset": "loc", "item": "link", "entry": "link"}


def is_sitemap(start: bytes) -> bool:
    """Whether a body that starts so is a sitemap, whatever its name and type."""
    head = inflate_start(start, "gzip", HEAD_BYTES) if start.startswith(GZIP) else start[:HEAD_BYTES]
    root = _ROOT.search(head)
    return root[1].lower() not in (b"html", b"body") if root else bool(_TEXT.match(head))


def read_sitemap(body: bytes, url: str) -> list[Target]:
    """Raises Refused for one that is too large or has a DTD."""
    if body.startswith(GZIP):
        body = inflate(body, "gzip", MAX_BYTES)
    if not (root := _ROOT.search(body, 0, HEAD_BYTES)):
        found: Iterator[str] = (match[0].decode(errors="replace") for match in re.finditer(rb"https?://\S+", body))
    elif b"<!DOCTYPE" in body[: root.start()]:
        raise Refused("has_dtd", "the sitemap has a DTD, which could define entities of any size")
    elif body.count(b"<") + body.count(b"&") > _MAX_MARKS:
        raise Refused("too_large", f"the sitemap has more than {_MAX_MARKS} tags and ampersands")
    else:
        found = _addresses(body[root.start() :])
    urls = filter(None, (normalize_url(address, url) for address in islice(found, MAX_URLS)))
    return [Target(address, "sitemap" if root and root[1] == b"sitemapindex" else "link") for address in urls]


def _addresses(xml: bytes) -> Iterator[str]:
    """The parser drops a bare ampersand, and after any error also `&amp;`, but never `&#38;`."""
    pieces = _CDATA.split(xml.decode(errors="replace").encode())
    pieces[::2] = (_AMPERSAND.sub(b"&#38;", piece) for piece in pieces[::2])
    nodes = etree.iterparse(io.BytesIO(b"".join(pieces)), recover=True, resolve_entities=False, remove_comments=True)
    try:
        for _, node in nodes:
            if (parent := node.getparent()) is None:
                return
            own = _ADDRESS_IN.get(_name(parent.tag)) == _name(node.tag) and node.prefix == parent.prefix
            if own and node.get("rel", "alternate") == "alternate" and (address := node.get("href") or node.text):
                yield address.strip()
            node.clear()
            while node.getprevious() is not None:
                del parent[0]
    except etree.XMLSyntaxError as error:
        raise Refused("bad_sitemap", f"the sitemap is not XML: {error.msg}"[:200]) from None


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]

"""Decoding a page's bytes to text."""

import re

from w3lib.encoding import html_to_unicode

from topics.errors import Refused

_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"\x7fELF")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(body: bytes, content_type: str | None = None) -> str:
    return decode_named(body, content_type)[0]


def decode_named(body: bytes, content_type: str | None = None) -> tuple[str, str]:
    """A page's text and its encoding, as a browser finds them, except that the bytes say whether it is UTF-8."""
    if body.startswith(_SIGNATURES):
        raise Refused("binary", "the content is not text")
    if is_utf8(body):
        content_type = "text/html; charset=utf-8"
    elif "utf-8" in (content_type or "").lower() and not body.isascii():  # servers and producers claim it by default
        content_type = None
    encoding, text = html_to_unicode(content_type, body)
    return text, encoding


def is_utf8(data: bytes) -> bool:
    """Whether the bytes beyond ASCII are UTF-8, but for a few.

    No other encoding is by chance, so this outweighs a label: scrapers save pages as UTF-8 under their old meta tag.
    It also outweighs a detector, which rules UTF-8 out for one damaged byte and garbles all the rest.
    """
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode()) if "\ufffd" in text else 0
    return len(text) - len(text.encode("ascii", "ignore")) > 8 * damaged if damaged else not text.isascii()


def refuse_binary(text: str) -> None:
    sample = text[:4096]
    if len(_CONTROL.findall(sample)) > 2 + len(sample) // 25:
        raise Refused("binary", "the content is not text")

"""Decoding a page's bytes to text."""

import re

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom, to_unicode

from processors.extraction.vocabulary import VOCABULARY
from topics.errors import Refused

_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"\x7fELF")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_FOREIGN_WORD = re.compile(rb"[A-Za-z]?[\x80-\xff][\x40-\x7e\x80-\xff]{0,60}")


def decode(body: bytes, content_type: str | None = None) -> str:
    """Decode by the byte-order mark, the header, the meta tag or detection, in that order."""
    if body.startswith(_SIGNATURES):
        raise Refused("binary", "the content is not text")
    marked, mark = read_bom(body)
    if marked and mark is not None:
        return to_unicode(body.removeprefix(mark), marked)
    labels = (http_content_type_encoding(content_type), html_body_declared_encoding(body))
    declared = [name for name in labels if name and name != "replacement"]  # which would blank the whole page
    if declared and declared[0].startswith("utf-16"):
        return to_unicode(body, declared[0])
    text = body.decode("utf-8", "replace")
    if text.isascii():
        return text
    broken = text.count("\ufffd") - body.count("\ufffd".encode())
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    if declared and declared[0] not in ("utf-8", "cp1252"):
        # A page that was saved again as UTF-8 keeps its old tag, and no other encoding is valid UTF-8 for long.
        return text if foreign >= 10 and not broken else to_unicode(body, declared[0])
    # Servers claim UTF-8 or Latin-1 by default, so these two are believed only if the bytes agree.
    if 4 * broken <= foreign:
        return text
    refuse_binary(text)
    others = [name for name in declared if name != "utf-8"]
    return to_unicode(body, others[-1] if others else detect(body))


def refuse_binary(text: str) -> None:
    sample = text[:4096]
    if len(_CONTROL.findall(sample)) > 2 + len(sample) // 25:
        raise Refused("binary", "the content is not text")


def detect(body: bytes) -> str:
    """The encoding in which the words beyond ASCII look most like a language."""
    sample = b" ".join(match[0] for match, _ in zip(_FOREIGN_WORD.finditer(body), range(500), strict=False))
    high = max(1, sum(byte > 127 for byte in sample))
    scores = {"gb18030": _common_hanzi(sample) / high}
    for name, letters in VOCABULARY["encodings"].items():
        # Cyrillic letters stand beside each other, while accented ones stand beside ASCII.
        beside = "[А-яёЁ]" if "о" in letters else "[A-Za-z]"
        fitting = re.findall(f"(?<={beside})[{letters}]|[{letters}](?={beside})", sample.decode(name, "replace"))
        scores[name] = len(fitting) / high
    best = max(scores, key=lambda name: (scores[name], name == "cp1252"))
    if scores[best] >= 0.6 or high < 40:
        return best
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    return guess.encoding if guess else best


def _common_hanzi(sample: bytes) -> float:
    """About how many bytes encode punctuation or one of GB 2312's 3,755 common characters."""
    pairs = re.findall(rb"[\x81-\xfe].", sample, re.DOTALL)
    return 2 * sum(pair[1] > 0xA0 and (0xB0 <= pair[0] <= 0xD7 or pair[0] in (0xA1, 0xA3)) for pair in pairs) * 0.95

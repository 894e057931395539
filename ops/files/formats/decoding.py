"""From bytes to lines of text, in the encodings that users of the four languages save."""

import codecs
import io
import re
from collections.abc import Iterator

from ops.files.formats.opening import Input
from topics.errors import MolvaError

UNDECODED = re.compile("[\udc80-\udcff]")
"""Matches a byte that is invalid in the file's encoding. Only its row is rejected, not the file."""

_BLOCK, _SAMPLE = 256 * 1024, 60_000
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"\x84\x31\x95\x33": "gb18030",
}
_PUNCTUATION = re.compile("[«»„“”‘’–—…№°•€£®™©\xa0]")
_WORD = re.compile(r"[^\W\d_]+")
_RUSSIAN = re.compile("(?:[А-ЯЁ]?[а-яё]+)+|[А-ЯЁ]+")


def read_text(source: Input, encoding: str | None) -> Iterator[str]:
    """Blocks of text. The encoding is chosen at the first byte outside ASCII, however late that comes."""
    encoding = _known(encoding) if encoding else _from_head(source.head)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape") if encoding else None
    stream, mark = io.BufferedReader(source), "\ufeff"
    while block := stream.read(_BLOCK):
        if decoder is None and not block.isascii():
            block += stream.read(_BLOCK)
            decoder = codecs.getincrementaldecoder(guess_encoding(block))("surrogateescape")
        yield (decoder.decode(block) if decoder else block.decode()).removeprefix(mark)
        mark = ""
    if decoder:
        yield decoder.decode(b"", True)


def split_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their ends, whichever those are."""
    rest: list[str] = []
    for block in blocks:
        rest.append(block)
        if "\n" in block or "\r" in block:
            *lines, last = io.StringIO("".join(rest), newline="")
            rest = [last]
            yield from lines
    yield from io.StringIO("".join(rest), newline="")


def guess_encoding(data: bytes) -> str:
    """The encoding in which the bytes outside ASCII look most like words."""
    sample = b" ".join([part for part in re.split(rb"[\n\r\t,; ]", data) if not part.isascii()][:3000])[:_SAMPLE]
    text = sample.decode("utf-8", "replace")
    damaged = text.count("\ufffd")  # a few are forgiven, as the sample's end may cut a character
    if damaged * 8 <= _foreign(text):
        return "utf-8"
    scorers = {"windows-1251": _russian, "windows-1254": _latin, "gb18030": _chinese, "koi8-r": _russian}
    scores, texts = {}, {name: sample.decode(name, "replace") for name in scorers}
    for name, scorer in scorers.items():
        plain = _PUNCTUATION.sub(" ", texts[name])
        fitting = scorer(plain) + 0.7 * (_foreign(texts[name]) - _foreign(plain))
        scores[name] = fitting / max(1, _foreign(texts[name]))
    scores["koi8-r"] *= 0.8  # it is rare, and looks much like windows-1251 in capitals
    best, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    if scores[best] >= 0.6 and (scores[best] - scores[second] >= 0.1 or texts[best] == texts[second]):
        return best
    raise MolvaError("it is not UTF-8, and its encoding is unclear; name it, as in --encoding windows-1251")


def _foreign(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _russian(text: str) -> float:
    """Score a text as Russian, by its words' pattern of case and the twelve letters that make up two thirds of it."""
    letters = "".join(word for word in _WORD.findall(text) if _RUSSIAN.fullmatch(word)).lower()
    return min(len(letters), 0.3 * len(letters) + 1.1 * sum(map(letters.count, "оеаинтсрвлкм")))


def _latin(text: str) -> int:
    """Score a text as Latin script, in which accented letters occur among plain ones."""
    return sum(_foreign(word) for word in _WORD.findall(text) if _foreign(word) <= 0.8 * len(word))


def _chinese(text: str) -> int:
    """Score a text as Chinese, by its characters from GB 2312's punctuation and common level."""
    codes = (character.encode("gb2312", "ignore") for character in text)
    return sum(len(code) == 2 and (code[0] in (0xA1, 0xA3) or 0xB0 <= code[0] <= 0xD7) for code in codes)


def _from_head(head: bytes) -> str | None:
    if marked := next((name for mark, name in _BOMS.items() if head.startswith(mark)), None):
        return marked
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 25, 4 * min(even, odd), 1):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise MolvaError(f"--encoding {encoding} names no encoding") from None
    return encoding

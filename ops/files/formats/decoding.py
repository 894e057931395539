"""From bytes to lines of text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator

from ops.files.formats.opening import Input
from processors.extraction.encoding import is_utf8
from topics.errors import MolvaError

UNDECODED = re.compile("[\udc80-\udcff]")
"""Matches a byte that is invalid in the file's encoding. Only its row is rejected, not the file."""

_BLOCK = 256 * 1024
# What users of the four languages save. windows-1254 also reads windows-1252, but for Icelandic. With KOI8-R
# among them, Russian in capitals, as registries write names, would be taken for it.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1251 cp1254 gb18030".split()
_LONG_ASCII = re.compile(rb"([\t-~]{8})[\t-~]{16,}([\t-~]{8})")


def read_text(source: Input, encoding: str | None, note: Callable[[str], None]) -> Iterator[str]:
    """Blocks of text. The encoding is chosen in the first block that is not ASCII, however late that comes."""
    decoder = _decoder(encoding) if encoding else None
    stream, mark = io.BufferedReader(source), "\ufeff"
    while block := stream.read(_BLOCK):
        if decoder is None and not (block.isascii() and b"\0" not in block):
            block += stream.read(_BLOCK)
            decoder = _decoder("utf-8" if is_utf8(block) else _detect(block, note))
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


def _detect(data: bytes, note: Callable[[str], None]) -> str:
    """Long stretches of ASCII are left out of the sample, since they would drown the few words that tell."""
    import chardet

    found = chardet.detect(_LONG_ASCII.sub(rb"\1 \2", data), include_encodings=_ENCODINGS, no_match_encoding=None)
    if not (encoding := found["encoding"]):
        raise MolvaError("its encoding is unclear; name it, as in --encoding windows-1251")
    if not encoding.lower().startswith("utf"):
        note(f"reading it as {encoding}; if letters come out wrong, name another with --encoding")
    return encoding


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)
    except LookupError:
        raise MolvaError(f"--encoding {encoding} names no encoding") from None
    return codecs.getincrementaldecoder(encoding)("surrogateescape")

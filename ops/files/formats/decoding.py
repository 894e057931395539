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
# What users of the four languages save. windows-1254 also reads windows-1252, but for Icelandic.
_CYRILLIC = ["cp1251", "koi8-r"]
_ENCODINGS = [*"utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1254 gb18030".split(), *_CYRILLIC]
_OTHER_CASE = bytes(byte ^ 0x20 if byte >= 0xC0 else byte for byte in range(256))  # in both of the Cyrillic ones
_CYRILLIC_SAMPLE = 30_000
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

    sample = _LONG_ASCII.sub(rb"\1 \2", data)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding=None)["encoding"]
    if encoding and codecs.lookup(encoding).name in _CYRILLIC:
        # The capitals of each are the other's small letters, and chardet expects small ones. It would take every
        # registry that writes names in capitals for the other encoding, so it is shown the text in both cases.
        sample = sample[:_CYRILLIC_SAMPLE]
        sample += sample.translate(_OTHER_CASE)
        encoding = chardet.detect(sample, include_encodings=_CYRILLIC, no_match_encoding=None)["encoding"]
    if not encoding:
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

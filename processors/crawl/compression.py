"""Decompressing a response body, within a size limit."""

import zlib

import brotli
import zstandard

from topics.errors import Refused


def inflate(data: bytes, encoding: str, limit: int) -> bytes:
    """The body under a Content-Encoding. Raises Refused."""
    body, whole = _unpack(data, encoding, limit + 1)
    if len(body) > limit:
        raise Refused("too_large", f"the content unpacks to more than {limit} bytes")
    if not whole:
        raise Refused("bad_encoding", "the packed content is cut short")
    return body


def inflate_start(data: bytes, encoding: str, size: int) -> bytes:
    """What the start of a body unpacks to, or nothing."""
    try:
        return _unpack(data, encoding, size)[0][:size]
    except Refused:
        return b""


def _unpack(data: bytes, encoding: str, size: int) -> tuple[bytes, bool]:
    """Stops soon after `size` bytes. Also says whether the packed stream has ended."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity", "none") or not data:
        return data, True
    try:
        if encoding in ("gzip", "x-gzip", "deflate"):
            wrapped = data[:2] == b"\x1f\x8b" or (data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0)
            flate = zlib.decompressobj(32 + zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
            return flate.decompress(data, size), flate.eof
        if encoding == "br":
            unpacker = brotli.Decompressor()
            return unpacker.process(data, output_buffer_limit=size), unpacker.is_finished()
        if encoding == "zstd":
            # The reader keeps to a size but cannot tell a cut frame, and the other way round for decompressobj.
            body = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(size)
            frame = zstandard.ZstdDecompressor().decompressobj()
            return body, len(body) < size and frame.decompress(data) is not None and frame.eof
    except (zlib.error, brotli.error, zstandard.ZstdError) as error:
        raise Refused("bad_encoding", f"the content does not unpack: {error}") from None
    raise Refused("bad_encoding", f"the content is encoded as {encoding[:40]!r}, which was not asked for")

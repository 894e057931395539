"""Decompressing a response body, within a size limit."""

import zlib

from topics.errors import Refused


def inflate(data: bytes, encoding: str, limit: int) -> bytes:
    encoding = encoding.strip().lower()
    if encoding in ("", "identity", "none") or not data:
        return data
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise Refused("bad_encoding", f"the content is encoded as {encoding[:40]!r}, which was not asked for")
    wrapped = data[:2] == b"\x1f\x8b" or (data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0)
    unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
    try:
        body = unpacker.decompress(data, limit + 1)
    except zlib.error as error:
        raise Refused("bad_encoding", f"the content does not unpack: {error}") from None
    if len(body) > limit:
        raise Refused("too_large", f"the content unpacks to more than {limit} bytes")
    if not unpacker.eof:
        raise Refused("bad_encoding", "the packed content is cut short")
    return body

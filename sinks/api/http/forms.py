"""The fields of an HTML form, from a body that has been read already."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import BodyPartReader, MultipartReader, StreamReader, web
from aiohttp.helpers import parse_mimetype
from aiohttp.http import HttpProcessingError

from topics.validation.fields import invalid

URL_ENCODED, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
MAX_FIELDS = 1000


async def read_form(request: web.Request, body: bytes) -> dict[str, Any]:
    """A repeated field gives a list, and a file gives bytes."""
    try:
        if request.content_type == MULTIPART:
            pairs = [pair async for pair in _parts(request, body)]
        else:
            charset = request.charset or "utf-8"
            text = body.rstrip().decode(charset)
            pairs = await asyncio.to_thread(parse_qsl, text, True, False, charset, "strict", MAX_FIELDS)
    # aiohttp's reader raises the last two for some malformed parts.
    except (ValueError, LookupError, HttpProcessingError, RuntimeError, AssertionError):
        raise invalid(
            "body", f"is not a form of at most {MAX_FIELDS} fields in the character set that it names"
        ) from None
    fields: dict[str, list[object]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in fields.items()}


async def _parts(request: web.Request, body: bytes) -> AsyncIterator[tuple[str, Any]]:
    boundary = parse_mimetype(request.headers["Content-Type"]).parameters["boundary"]
    if f"--{boundary}--".encode() not in body:
        raise ValueError("the form is cut short")
    stream = StreamReader(request.protocol, len(body) + 1, loop=asyncio.get_running_loop())
    stream.feed_data(body)
    stream.feed_eof()
    reader = MultipartReader(request.headers, stream)
    for _ in range(MAX_FIELDS + 1):
        if (part := await reader.next()) is None:
            return
        if not isinstance(part, BodyPartReader) or part.name is None:
            raise ValueError("a part is nested or has no name")
        if "Content-Encoding" in part.headers:
            raise ValueError("a form's parts are not compressed")
        data = bytes(await part.read(decode=True))
        is_text = not part.filename and part.headers.get("Content-Type", "text/").startswith("text/")
        yield part.name, data.decode(part.get_charset("utf-8")) if is_text else data
    raise ValueError("too many fields")

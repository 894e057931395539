"""From a handler's result, or its failure, to a response in JSON or XML."""

import re
from functools import lru_cache
from http import HTTPStatus

import msgspec
from aiohttp import web

from sinks.api.http.xml import to_xml
from sinks.api.route import Problem

_QUALITY = re.compile(r";\s*q=([01](?:\.\d*)?)")
_VARY = {"Vary": "Accept"}


def respond(request: web.Request, result: object, status: int) -> web.Response:
    if _wants_xml(request.headers.get("Accept", "")):
        return web.Response(body=to_xml("answer", result), status=status, content_type="application/xml", headers=_VARY)
    return web.Response(body=msgspec.json.encode(result), status=status, content_type="application/json", headers=_VARY)


def respond_with_problem(request: web.Request, problem: Problem) -> web.Response:
    title = HTTPStatus(problem.status).phrase
    fields = {
        "type": "about:blank",
        "title": title,
        "status": problem.status,
        "detail": problem.detail,
        **problem.extra,
    }
    # What a request got wrong is quoted back, and may not be valid Unicode.
    document = {name: v.encode(errors="replace").decode() if isinstance(v, str) else v for name, v in fields.items()}
    if _wants_xml(request.headers.get("Accept", "")):
        body, form = to_xml("problem", document, "urn:ietf:rfc:7807"), "xml"
    else:
        body, form = msgspec.json.encode(document), "json"
    return web.Response(body=body, status=problem.status, content_type=f"application/problem+{form}", headers=_VARY)


@lru_cache(maxsize=64)
def _wants_xml(accept: str) -> bool:
    """JSON wins a tie. A browser, which asks for HTML and names XML in passing, gets JSON too."""
    quality = {}
    for item in accept.lower().split(","):
        given = _QUALITY.search(item)
        quality[item.partition(";")[0].strip()] = float(given[1]) if given else 1.0
    xml = max(quality.get("application/xml", 0), quality.get("text/xml", 0))
    anything = quality.get("application/*", quality.get("*/*", 0))
    return "text/html" not in quality and xml > quality.get("application/json", 0) and xml >= anything

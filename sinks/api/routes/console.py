"""The web console's static files. They call only the public API."""

from pathlib import Path

from aiohttp import web

from sinks.api.route import Problem, Query, Route
from sinks.api.service import Service

_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = {path.name: path for path in (Path(__file__).parent.parent / "console").iterdir() if path.suffix in _TYPES}
_HEADERS = {
    # Should a user's text ever reach the page as markup, the browser still runs none of it.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class OneFile(Query):
    name: str


def console(service: Service, query: Query) -> web.Response:
    """The web console."""
    return console_file(service, OneFile(name="index.html"))


def console_file(service: Service, query: OneFile) -> web.Response:
    """A script, style sheet or image of the web console."""
    if not (path := _FILES.get(query.name)):
        raise Problem(404, f"The console has no file {query.name!r}.")
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS)


async def docs(service: Service, query: Query) -> web.Response:
    """Leads to the interactive API reference."""
    return web.Response(status=302, headers={"Location": "./#/api"})


ROUTES = [
    Route("GET", "/", console, scope="open"),
    Route("GET", "/console/{name}", console_file, scope="open"),
    Route("GET", "/docs", docs, status=302, scope="open"),
]

"""The HTTP application: all routes, with the access checks, metrics and error answers that they share."""

import asyncio
import inspect
import logging
import socket
import time
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from aiohttp import web
from prometheus_client import Counter, Histogram

from processors.discovery import modules
from sinks.api.access import Gate, caller
from sinks.api.http.parameters import read_body, read_query
from sinks.api.http.responses import respond, respond_with_problem
from sinks.api.http.uploads import Uploads
from sinks.api.route import Problem, Route
from sinks.api.service import Service
from sinks.api.settings import ServiceSettings
from topics.errors import Refused, Unavailable
from topics.kafka.settling import read_token

log = logging.getLogger(__name__)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)
REQUESTS = Counter("molva_requests", "HTTP requests.", ["route", "status"])
REQUEST_SECONDS = Histogram("molva_request_seconds", "Time to answer a request.", ["route"], buckets=_BUCKETS)


def all_routes() -> list[Route]:
    return [route for module in modules("sinks.api.routes").values() for route in module.ROUTES]


class Server:
    def __init__(self, service: Service) -> None:
        endpoints = _Endpoints(service)
        app = web.Application(
            middlewares=[endpoints.measured],
            client_max_size=service.settings.get(ServiceSettings).body_bytes,
            handler_args={
                "max_line_size": 65536,  # a paragraph of Chinese in a query takes nine bytes a character
                "auto_decompress": False,  # aiohttp takes a gzip body that is cut short for a whole one
            },
        )
        for route in sorted(all_routes(), key=lambda route: "{" in route.path):
            # An id may hold braces, which aiohttp's default pattern leaves out.
            app.router.add_route(route.method, route.path.replace("}", ":[^/]+}"), endpoints.make(route))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)

    async def start(self, listener: socket.socket) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def stop(self) -> None:
        await self._runner.cleanup()


class _Endpoints:
    def __init__(self, service: Service) -> None:
        self._service, self._settings = service, service.settings.get(ServiceSettings)
        self._gate = Gate(service.settings)
        self._uploads = Uploads(self._settings.pending_bytes)

    @web.middleware
    async def measured(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        began = time.perf_counter()
        response = await _with_problems(request, handler)
        if request.method == "GET" and not response.prepared and request.path.startswith("/v1/"):
            response.headers["Molva-Age"] = str(int(self._service.monitor.age))
        seconds, count = _series(_route_name(request), response.status)
        seconds.observe(time.perf_counter() - began)
        count.inc()
        return response

    def make(self, route: Route) -> Handler:
        service, types, on_loop = self._service, route.types, inspect.iscoroutinefunction(route.handler)

        async def answer(request: web.Request, query: Any, body: bytes) -> web.StreamResponse:
            arguments: dict[str, Any] = {"service": service, "query": query}
            if "body" in types:
                arguments["body"] = read_body(body, types["body"])
            if "request" in types:
                arguments["request"] = request
            if after := getattr(query, "after", None):
                await service.gateway.settle(read_token(after), self._settings.after_seconds)
            result = await (route.handler(**arguments) if on_loop else asyncio.to_thread(route.handler, **arguments))
            return result if isinstance(result, web.StreamResponse) else respond(request, result, route.status)

        async def endpoint(request: web.Request) -> web.StreamResponse:
            caller.set(key := self._gate.admit(request.headers, route))
            query = read_query(request.query, request.match_info, types["query"])
            if key and 0 < key.body_bytes < request.client_max_size:
                request = request.clone(client_max_size=key.body_bytes)
            if "body" not in types:
                return await answer(request, query, b"")
            async with self._uploads.read(request) as body:
                return await answer(request, query, body)

        return endpoint


def _route_name(request: web.Request) -> str:
    """The route's pattern, never the path, which holds users' ids and has no bound."""
    resource = request.match_info.route.resource
    return f"{request.method} {resource.canonical}" if resource else "unknown"


@cache
def _series(route: str, status: int) -> tuple[Histogram, Counter]:
    return REQUEST_SECONDS.labels(route), REQUESTS.labels(route, status)


async def _with_problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    allowed = None
    try:
        return await handler(request)
    except Problem as raised:
        problem = raised
    except Refused as refusal:
        problem = Problem(
            {"forbidden": 403, "not_found": 404, "conflict": 409}.get(refusal.reason, 400), refusal.detail
        )
    except Unavailable as error:
        problem = Problem(503, str(error))
    except TimeoutError as error:
        problem = Problem(504, str(error))
    except web.HTTPError as error:
        problem, allowed = Problem(error.status, error.text or error.reason), error.headers.get("Allow")
    except ConnectionError:
        raise
    except Exception:
        log.exception("%s failed", _route_name(request))
        problem = Problem(500, "The request failed; the service's log has the cause.")
    response = respond_with_problem(request, problem)
    if allowed:
        response.headers["Allow"] = allowed
    if problem.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if problem.status in (429, 503):
        response.headers["Retry-After"] = str(problem.extra.get("retry_after", 1))
    return response

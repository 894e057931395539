"""The HTTP application: every route, behind the handling that they share."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

from sinks.api.parameters import read_body, read_query
from sinks.api.responses import respond, respond_with_problem
from sinks.api.route import Problem, Route
from sinks.api.service import Service
from sinks.api.settings import ServiceSettings
from topics.discovery import modules
from topics.errors import Refused, Unavailable
from topics.settling import read_token

log = logging.getLogger(__name__)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def all_routes() -> list[Route]:
    return [route for module in modules("sinks.api.routes").values() for route in module.ROUTES]


def make_app(service: Service) -> web.Application:
    settings = service.settings.get(ServiceSettings)
    app = web.Application(middlewares=[_problems], client_max_size=settings.body_bytes)
    for route in sorted(all_routes(), key=lambda route: "{" in route.path):
        # An id may hold braces, which aiohttp's default pattern leaves out.
        app.router.add_route(route.method, route.path.replace("}", ":[^/]+}"), _endpoint(route, service, settings))
    return app


def _endpoint(route: Route, service: Service, settings: ServiceSettings) -> Handler:
    types, on_loop = route.types, inspect.iscoroutinefunction(route.handler)

    async def endpoint(request: web.Request) -> web.StreamResponse:
        query = read_query(request, types["query"])
        arguments: dict[str, Any] = {"service": service, "query": query}
        if "body" in types:
            arguments["body"] = await read_body(request, types["body"])
        if "request" in types:
            arguments["request"] = request
        if after := getattr(query, "after", None):
            await service.gateway.settle(read_token(after), settings.after_seconds)
        result = await (route.handler(**arguments) if on_loop else asyncio.to_thread(route.handler, **arguments))
        return respond(request, result, route.status)

    return endpoint


@web.middleware
async def _problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    allowed = None
    try:
        return await handler(request)
    except Problem as raised:
        problem = raised
    except Refused as refusal:
        problem = Problem(400, refusal.detail)
    except Unavailable as error:
        problem = Problem(503, str(error))
    except TimeoutError as error:
        problem = Problem(504, str(error))
    except web.HTTPError as error:
        problem, allowed = Problem(error.status, error.text or error.reason), error.headers.get("Allow")
    except ConnectionError:
        raise
    except Exception:
        log.exception("%s %s failed", request.method, request.match_info.route.resource)
        problem = Problem(500, "The request failed; the service's log has the cause.")
    response = respond_with_problem(request, problem)
    if allowed:
        response.headers["Allow"] = allowed
    return response

"""From a handler's result, or its failure, to a response."""

from http import HTTPStatus

import msgspec
from aiohttp import web

from sinks.api.route import Problem


def respond(request: web.Request, result: object, status: int) -> web.StreamResponse:
    if isinstance(result, web.StreamResponse):
        return result
    return web.Response(body=msgspec.json.encode(result), status=status, content_type="application/json")


def respond_with_problem(request: web.Request, problem: Problem) -> web.Response:
    title = HTTPStatus(problem.status).phrase
    detail = problem.detail.encode(errors="replace").decode()
    document = {"type": "about:blank", "title": title, "status": problem.status, "detail": detail, **problem.extra}
    return web.Response(
        body=msgspec.json.encode(document), status=problem.status, content_type="application/problem+json"
    )

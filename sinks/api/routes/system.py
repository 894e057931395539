"""Health, metrics, and the service's description of itself."""

import os
from typing import Any, Literal

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest, multiprocess

from sinks.api.http.openapi import openapi
from sinks.api.route import Query, Route
from sinks.api.server import all_routes
from sinks.api.service import Service


class Health(msgspec.Struct):
    status: Literal["ok"] = "ok"


class Readiness(Query):
    purpose: Literal["reads", "writes"] = msgspec.field(default="writes", name="for")


async def healthz(service: Service, query: Query) -> Health:
    """The process is alive."""
    return Health()


async def readyz(service: Service, query: Readiness) -> Health:
    """The tables have caught up and Kafka takes writes. With `for=reads`, only the first."""
    await service.gateway.check(writes=query.purpose == "writes")
    return Health()


def metrics(service: Service, query: Query) -> web.Response:
    """Prometheus metrics. Under `molva up` they include the workers'."""
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})


def description(service: Service, query: Query) -> dict[str, Any]:
    """This document."""
    return openapi(all_routes())


ROUTES = [
    Route("GET", "/healthz", healthz, scope="open"),
    Route("GET", "/readyz", readyz, scope="open"),
    Route("GET", "/metrics", metrics),
    Route("GET", "/openapi.json", description, scope="open"),
]

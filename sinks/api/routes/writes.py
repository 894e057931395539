"""Publishing and deleting records, and waiting for the flow."""

import asyncio
import codecs
from typing import Annotated

import msgspec
import orjson

from sinks.api.route import Problem, Query, Route
from sinks.api.service import Receipt, Service
from topics.events import Kind


class Target(Query):
    id: str
    updated_at: Annotated[str | None, msgspec.Meta(description="The delete's version; now by default.")] = None


class Patience(Query):
    timeout: Annotated[float, msgspec.Meta(gt=0, le=86_400, description="Seconds to wait.")] = 3600


class Settled(msgspec.Struct):
    settled: bool = True


def numbered_events(body: bytes) -> list[tuple[int, object]]:
    """One JSON object, an array of them, or one on each line."""
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        whole = orjson.loads(body)
    except orjson.JSONDecodeError:
        return [(n, line) for n, line in enumerate(body.split(b"\n"), 1) if line.strip()]
    return list(enumerate(whole if isinstance(whole, list) else [whole], 1))


def _routes(kind: Kind) -> list[Route]:
    async def publish(service: Service, query: Query, body: bytes) -> Receipt:
        """Create, replace or delete records, given as JSON or NDJSON. A bad line is refused alone."""
        if not body.strip():
            raise Problem(400, "body: holds no event")
        return await service.publish(kind, await asyncio.to_thread(numbered_events, body))

    async def delete(service: Service, query: Target) -> Receipt:
        """Delete a record by its public id, and take back all that it caused."""
        event = {"url" if kind == "page" else "id": query.id, "deleted": True, "updated_at": query.updated_at}
        return await service.publish_one(kind, event)

    return [
        Route("POST", f"/v1/{kind}s", publish, status=202, scope="write"),
        Route("DELETE", f"/v1/{kind}s/{{id}}", delete, status=202, scope="write"),
    ]


async def settle(service: Service, query: Patience) -> Settled:
    """Wait until all that was accepted before this call has passed every stage."""
    await service.gateway.settle(None, query.timeout)
    return Settled()


ROUTES = [*_routes("page"), *_routes("review"), *_routes("object"), Route("POST", "/v1/settle", settle)]

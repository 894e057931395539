"""Publishing and deleting records, and waiting for the flow."""

import asyncio
from typing import Annotated

import msgspec

from sinks.api.http.batches import Batch, RejectedLines, numbered_events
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


def _routes(kind: Kind) -> list[Route]:
    async def publish(service: Service, query: Batch, body: bytes) -> Receipt:
        """Create, replace or delete records, given as JSON or NDJSON. A bad line is refused alone."""
        if not body.strip():
            raise Problem(400, "body: holds no event")
        events = await asyncio.to_thread(numbered_events, body)
        return await service.publish(kind, events, RejectedLines(query.max_rejected))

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
    await service.gateway.settle(None, query.timeout, recomputing=True)
    return Settled()


ROUTES = [*_routes("page"), *_routes("review"), *_routes("object"), Route("POST", "/v1/settle", settle)]

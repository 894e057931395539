"""Erasing a review, an author or an object for good."""

from contextlib import suppress
from datetime import UTC, datetime

from sinks.api.route import Named, Route
from sinks.api.service import Receipt, Service
from sinks.api.settings import ServiceSettings
from topics.validation.fields import iso


def _routes(kind: str) -> list[Route]:
    async def erase(service: Service, query: Named) -> Receipt:
        """Erase what the path names from every table, and keep a recrawl or a replay from bringing it back."""
        value = {"at": iso(datetime.now(UTC))}
        return await service.publish_one("decision", {"id": f"erasure/{kind}/{query.id}", "value": value})

    async def lift(service: Service, query: Named) -> Receipt:
        """Take newer versions in again. What was erased stays gone. It waits for the flow to settle."""
        timeout = service.settings.get(ServiceSettings).after_seconds
        await service.gateway.settle(None, timeout)  # or the lift could replace an erasure that has yet to act
        receipt = await service.publish_one("decision", {"id": f"erasure/{kind}/{query.id}", "deleted": True})
        with suppress(TimeoutError):
            await service.gateway.settle(None, timeout)  # or the ban could erase what the caller publishes next
        return receipt

    return [
        Route("POST", f"/v1/{kind}s/{{id}}/erasure", erase, status=202, scope="admin"),
        Route("DELETE", f"/v1/{kind}s/{{id}}/erasure", lift, status=202, scope="admin"),
    ]


ROUTES = [*_routes("review"), *_routes("author"), *_routes("object")]

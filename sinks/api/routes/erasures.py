"""Erasing a review or an author for good."""

from datetime import UTC, datetime

from sinks.api.route import Named, Route
from sinks.api.service import Receipt, Service
from topics.fields import iso


def _routes(kind: str) -> list[Route]:
    async def erase(service: Service, query: Named) -> Receipt:
        """Remove the text from every table, and keep a recrawl or a replay from bringing it back."""
        value = {"at": iso(datetime.now(UTC))}
        return await service.publish_one("decision", {"id": f"erasure/{kind}/{query.id}", "value": value})

    async def lift(service: Service, query: Named) -> Receipt:
        """Take newer versions in again. What was erased stays gone."""
        return await service.publish_one("decision", {"id": f"erasure/{kind}/{query.id}", "deleted": True})

    return [
        Route("POST", f"/v1/{kind}s/{{id}}/erasure", erase, status=202, scope="admin"),
        Route("DELETE", f"/v1/{kind}s/{{id}}/erasure", lift, status=202, scope="admin"),
    ]


ROUTES = [*_routes("review"), *_routes("author")]

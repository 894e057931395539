"""Finding objects by the start of a name or by their scores."""

from typing import Annotated

import msgspec
from msgspec.structs import asdict

from sinks.api.route import Limit, Listing, Read, Route
from sinks.api.service import Service
from sinks.api.services.searching import Correct, Near, Radius, Value, searched
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.ratings import Rating
from sinks.search.errors import Deadline
from sinks.search.results import Request
from sinks.search.searcher import Searcher
from sinks.search.understanding.conditions import condition, point
from sinks.search.understanding.plan import Correction

Text = Annotated[str, msgspec.Meta(max_length=500)]


class Scope(Read, kw_only=True):
    kind: Text = ""
    category: Text = ""
    city: Text = ""
    near: Near = None
    radius_km: Radius = None

    def request(self, searcher: Searcher) -> Request:
        schema, given = (
            searcher.rules.schemas["object"],
            {"kind": self.kind, "category": self.category, "city": self.city},
        )
        conditions = [condition(schema, name, value, name) for name, value in given.items() if value]
        return Request("object", "", conditions, near=point(self.near) if self.near else None, radius_km=self.radius_km)


class Typed(Scope, kw_only=True):
    q: Annotated[Text, msgspec.Meta(description="What has been typed so far.")]
    correct: Correct = True
    limit: Annotated[int, msgspec.Meta(ge=1, le=100)] = 10


class Completion(msgspec.Struct):
    id: str
    name: str
    kind: str
    address: str | None
    city: str | None
    rating: Rating
    distance_km: float | None


class Completions(msgspec.Struct):
    objects: list[Completion]
    corrections: list[Correction]


class Board(Scope, kw_only=True):
    limit: Limit = 10
    cursor: Value | None = None


class Leader(RatedCluster, kw_only=True):
    distance_km: float | None


async def complete(service: Service, query: Typed) -> Completions:
    """Open objects with a name that is being typed: first those that begin so, then the most reviewed."""

    def work(searcher: Searcher, _: Deadline) -> Completions:
        request = query.request(searcher)._replace(text=query.q, correct=query.correct, limit=query.limit)
        found, ratings = searcher.complete(request), searcher.documents.ratings
        rows = zip(found.records, found.distances, strict=True)
        objects = [Completion(c.id, c.name, c.kind, c.address, c.city, ratings.of(c.id), km) for c, km in rows]
        return Completions(objects, found.plan.corrections)

    return await searched(service, query.q, query.limit, work)


async def best(service: Service, query: Board) -> Listing[Leader]:
    """Open, rated objects from the highest Bayesian score down. With `near`, distance takes from the score."""

    def work(searcher: Searcher, _: Deadline) -> Listing[Leader]:
        found = searcher.top_list(query.request(searcher)._replace(limit=query.limit, cursor=query.cursor))
        rows = zip(found.records, found.distances, strict=True)
        leaders = [Leader(**asdict(rated(searcher.documents, c)), distance_km=km) for c, km in rows]
        return Listing(leaders, found.next)

    return await searched(service, "", query.limit, work)


ROUTES = [Route("GET", "/v1/complete", complete), Route("GET", "/v1/best", best)]

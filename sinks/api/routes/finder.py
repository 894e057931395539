"""Finding objects by the start of a name or by their scores."""

import base64
import re
from typing import Annotated

import msgspec

from sinks.api.route import Limit, Listing, Problem, Read, Route, first_page
from sinks.api.service import Service
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.ratings import Rating
from sinks.documents.sink import DocumentSink

Text = Annotated[str, msgspec.Meta(max_length=500)]


class Typed(Read):
    q: Annotated[Text, msgspec.Meta(description="What has been typed so far.")]
    kind: Text = ""
    city: Text = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=100)] = 10


class Completion(msgspec.Struct):
    id: str
    name: str
    kind: str
    address: str | None
    city: str | None
    rating: Rating


class Completions(msgspec.Struct):
    objects: list[Completion]


class Board(Read):
    category: Text = ""
    city: Text = ""
    kind: Text = ""
    limit: Limit = 10
    cursor: str | None = None


def complete(service: Service, query: Typed) -> Completions:
    """Objects whose name has a word that starts as typed: first those that begin so, then the most rated."""
    documents = service.sink(DocumentSink).read()
    begins = documents.names.starting(query.q, query.kind, query.city)
    ratings = {head: documents.ratings.of(head) for head in begins}
    heads = sorted(begins, key=lambda head: (not begins[head], -ratings[head].count))[: query.limit]
    clusters = filter(None, documents.clusters.get_many(heads))
    return Completions([Completion(c.id, c.name, c.kind, c.address, c.city, ratings[c.id]) for c in clusters])


def best(service: Service, query: Board) -> Listing[RatedCluster]:
    """Rated objects from the highest Bayesian score down, in a category and a city if those are given."""
    documents, after = service.sink(DocumentSink).read(), _place(query.cursor) if query.cursor else None
    leaders = documents.leaders.best(query.kind, query.category, query.city, after)
    page = first_page(leaders, query.limit, lambda row: base64.urlsafe_b64encode(row[1].encode()).decode())
    clusters = filter(None, documents.clusters.get_many(head for head, _ in page.items))
    return Listing([rated(documents, cluster) for cluster in clusters], page.next)


def _place(cursor: str) -> str:
    try:
        if re.match(r"\d{5}.", place := base64.urlsafe_b64decode(cursor).decode()):
            return place
    except ValueError:
        pass
    raise Problem(400, "cursor: is not the `next` of an earlier answer", parameter="cursor")


ROUTES = [Route("GET", "/v1/complete", complete), Route("GET", "/v1/best", best)]

"""One review."""

from sinks.api.route import ById, Problem, Route
from sinks.api.service import Service
from sinks.documents.sink import DocumentSink
from topics.reviews import ReviewDocument


async def review(service: Service, query: ById) -> ReviewDocument:
    """A review in any status, with the reasons for it."""
    if found := service.sink(DocumentSink).read().reviews.get(query.id):
        return found
    raise Problem(404, f"There is no review {query.id!r}.")


ROUTES = [Route("GET", "/v1/reviews/{id}", review)]

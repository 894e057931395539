"""The source records behind the clusters."""

from sinks.api.route import ById, Listing, Paging, Route, first_page
from sinks.api.service import Service
from sinks.api.services.lookup import find_cluster
from topics.objects import Object


class OfSource(Paging):
    source: str | None = None


def records(service: Service, query: OfSource) -> Listing[Object]:
    """Objects as their sources gave them, in the order of their ids."""
    found = service.identity().records(f"{query.source}:" if query.source else "", query.cursor)
    return first_page((record for record in found if query.source in (None, record.source)), query.limit)


def members(service: Service, query: ById) -> Listing[Object]:
    """The records of a cluster, its head first."""
    cluster = find_cluster(service, service.documents(), query.id)
    return Listing(list(filter(None, map(service.identity().record, cluster.members))), None)


ROUTES = [
    Route("GET", "/v1/records", records),
    Route("GET", "/v1/objects/{id}/records", members),
]

"""The ratings of a car's generations, rolled up to its model."""

import msgspec

from sinks.api.route import ById, Problem, Route
from sinks.api.service import Service
from sinks.api.services.lookup import find_cluster
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.ratings import Rating


class CarModel(msgspec.Struct):
    rating: Rating
    generations: list[RatedCluster]


def car_model(service: Service, query: ById) -> CarModel:
    """All generations of a car's make and model, and their rating together."""
    documents, identity = service.documents(), service.identity()
    head = identity.record(find_cluster(service, documents, query.id).id)
    if not head or head.kind != "car":
        raise Problem(404, f"The object {query.id!r} is not a car.")
    clusters = {cluster.id: cluster for cluster in map(documents.cluster_of, identity.same_model(head)) if cluster}
    generations = [rated(documents, clusters[key]) for key in sorted(clusters)]
    return CarModel(documents.ratings.together(clusters), generations)


ROUTES = [Route("GET", "/v1/objects/{id}/model", car_model)]

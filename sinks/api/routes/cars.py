"""The ratings of a car's generations, rolled up to its model."""

import msgspec

from sinks.api.route import ById, Problem, Route
from sinks.api.service import Service
from sinks.documents.rated import RatedCluster, rated
from sinks.documents.ratings import PRIOR_COUNT, PRIOR_STARS, Rating
from sinks.documents.sink import DocumentSink
from sinks.identity.lookup import find_cluster
from sinks.identity.sink import IdentitySink


class CarModel(msgspec.Struct):
    rating: Rating
    generations: list[RatedCluster]


def car_model(service: Service, query: ById) -> CarModel:
    """All generations of a car's make and model, and their rating together."""
    documents, identity = service.sink(DocumentSink).read(), service.sink(IdentitySink).read()
    head = identity.record(find_cluster(service, documents, query.id).id)
    if not head or head.kind != "car":
        raise Problem(404, f"The object {query.id!r} is not a car.")
    clusters = {cluster.id: cluster for cluster in map(documents.cluster_of, identity.same_model(head)) if cluster}
    generations = [rated(documents, clusters[key]) for key in sorted(clusters)]
    return CarModel(_together([generation.rating for generation in generations]), generations)


def _together(ratings: list[Rating]) -> Rating:
    histogram = {star: sum(rating.histogram[star] for rating in ratings) for star in "12345"}
    if not (count := sum(histogram.values())):
        return Rating(0, None, histogram)
    total = sum(rating.count * (rating.average or 0) for rating in ratings)
    score = (total + PRIOR_STARS * PRIOR_COUNT) / (count + PRIOR_COUNT)
    return Rating(count, round(total / count, 4), histogram, round(score, 4))


ROUTES = [Route("GET", "/v1/objects/{id}/model", car_model)]

"""A cluster as the API shows it."""

import msgspec
from msgspec.structs import asdict

from sinks.documents.ratings import Rating
from sinks.documents.reader import DocumentReader
from topics.objects import Cluster
from topics.ratings import AspectCount


class RatedCluster(Cluster, kw_only=True):
    rating: Rating
    aspects: list[AspectCount] = msgspec.field(default_factory=list)


def rated(documents: DocumentReader, cluster: Cluster) -> RatedCluster:
    ratings = documents.ratings
    return RatedCluster(**asdict(cluster), rating=ratings.of(cluster.id), aspects=ratings.aspects(cluster.id))

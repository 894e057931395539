"""A cluster as the API shows it."""

from msgspec.structs import asdict

from sinks.documents.ratings import Rating
from sinks.documents.sink import Documents
from topics.objects import Cluster


class RatedCluster(Cluster, kw_only=True):
    rating: Rating


def rated(documents: Documents, cluster: Cluster) -> RatedCluster:
    return RatedCluster(**asdict(cluster), rating=documents.ratings.of(cluster.id))

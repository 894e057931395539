"""Finding an object by any member's id or former id, and saying what became of one that is not there."""

from sinks.api.route import Problem
from sinks.api.service import Service
from sinks.documents.reader import DocumentReader
from topics.objects import Cluster


def find_cluster(service: Service, documents: DocumentReader, key: str) -> Cluster:
    if cluster := documents.cluster_of(key):
        return cluster
    raise missing(service, key)


def missing(service: Service, key: str) -> Problem:
    """410 for a deleted record, with the present head of the cluster that it leads to."""
    members = service.identity().former_cluster_members(key)
    if members is None:
        return Problem(404, f"There is no object {key!r}.")
    left = next(filter(None, map(service.documents().cluster_of, (key, *members))), None)
    rest = f"; its reviews are with the cluster {left.id!r}." if left else "."
    return Problem(410, f"The object {key!r} was deleted{rest}", cluster=left.id if left else None)

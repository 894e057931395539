"""What the routes read of the documents. RocksDB and OpenSearch each implement it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from sinks.documents.changes import Changed, Since
from sinks.documents.keyed import Keyed
from sinks.documents.lists import Lists
from sinks.documents.ratings import Ratings
from topics.internal.votes import Incident
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument


class Unlinked(Protocol):
    """The published reviews that name an object and are linked to none, grouped by what they say of it."""

    def reviews(self, mention: str) -> Iterator[str]: ...

    def groups(self, after: str | None) -> Iterator[tuple[str, tuple[str, int]]]:
        """Each group's cursor, with the name of its mention and its size. The largest comes first."""


class Changes(Protocol):
    def page(self, kind: str, since: Since, limit: int) -> tuple[list[Changed], Since]:
        """The next changes, and where to go on after them."""


class DocumentReader(Protocol):
    """One serves one request."""

    @property
    def reviews(self) -> Keyed[ReviewDocument]: ...
    @property
    def pages(self) -> Keyed[PageDocument]: ...
    @property
    def clusters(self) -> Keyed[Cluster]: ...
    @property
    def incidents(self) -> Keyed[Incident]: ...
    @property
    def ratings(self) -> Ratings: ...
    @property
    def lists(self) -> Lists: ...
    @property
    def unlinked(self) -> Unlinked: ...
    @property
    def changes(self) -> Changes: ...

    def heads_of(self, members: Sequence[str]) -> list[str | None]:
        """The head of the cluster of each member or former id."""

    def totals(self, kind: str) -> dict[str, int]:
        """Reviews and pages by status. For objects, `clusters` and their `records`."""

    def head_of(self, member: str) -> str | None:
        return self.heads_of([member])[0]

    def cluster_of(self, member: str) -> Cluster | None:
        head = self.head_of(member)
        return self.clusters.get(head) if head else None

"""What the owner of a record asks of other stages and partitions, and what they reply."""

import msgspec

from topics.events import Kind
from topics.objects import Cluster, Object

UNSOLICITED = 0
"""The correlation id of a reply that holds whatever was last requested."""

BACKGROUND_RULES = "background-rules"
"""The role of a rule set that a clustering run has activated. No write waits for the rescan that it starts."""


class Envelope(msgspec.Struct, array_like=True, gc=False):
    """A message about one record. It replaces the sender's earlier message about that record in the same role."""

    kind: Kind
    id: str
    role: str  # names the type of the body, as in "sketch"
    sender: int  # the partition that it came from
    correlation: int  # a digest of the request, which its replies repeat
    body: bytes | None

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


class Request(Envelope):
    """It stands until it is replaced, and is replied to again when the answer changes. No body withdraws it."""


class PeerRequest(Request, tag=0):
    """A request to the owner of another record."""


class Reply(Envelope, tag=1):
    """No body means that there is nothing to report."""


class Lineage(msgspec.Struct, tag="lineage", tag_field="_"):
    """The request about an object that has earlier versions, or is deleted. For any other it is the record alone."""

    record: Object  # of a deleted object, its last version
    earlier: list[Object]  # newest first
    deleted: bool = False


class Link(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """The reply to a mention or a lookup."""

    heads: tuple[str, ...] = ()  # those that have a claim to the review
    sort: tuple[str, ...] = ()  # of the one cluster, its kind and then its categories, which choose the aspects


class DecidedLink(msgspec.Struct, array_like=True):
    """Where a person has linked a review, as long as it makes the mention that they saw."""

    mention: str
    head: str | None = None  # None leaves it unlinked
    sort: tuple[str, ...] = ()  # as in a Link


class Membership(msgspec.Struct, array_like=True):
    """The match stage's reply about an object."""

    head: str | None  # None if the object went to the dead letters, or is deleted and leads to no cluster
    cluster: Cluster | None = None  # for the head alone, whose owner publishes it
    sort: tuple[str, ...] = ()  # as in a Link

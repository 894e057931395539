"""What the owner of an object does: it publishes a head's cluster, and tells the reviews that name it by id.

It tells those that a person has linked to it in the same way.
"""

from processors.records.state import UNKNOWN_HEAD, RecordState
from streams.records.channels import Outbox
from streams.stage import Context
from topics.catalogue import CLUSTERS
from topics.internal.requests import DecidedLink, Link, Membership, PeerRequest, Reply
from topics.packing import unpack_optional


class Memberships:
    def __init__(self, context: Context, outbox: Outbox) -> None:
        self._context, self._outbox = context, outbox
        self._lookups = context.tables.records("lookups", tuple[int, int])  # by object and review: sender, correlation
        self._links = context.tables.records("links", str)  # by object and review: the mention that a person saw
        self._any_links = next(self._links.scan(), None) is not None

    def take_reply(self, reply: Reply, state: RecordState) -> Membership | None:
        """Follow the match stage. Returns the membership if it changed what is published on the topic of clusters."""
        # While an object moves between catalogs, only the partition that it has moved to counts.
        if "object" in state.sent and (reply.sender not in state.sent["object"][1] or reply.body is None):
            return None
        membership = unpack_optional(reply.body, Membership) or Membership(None)
        if (membership.head, membership.sort) != (state.head, state.sort):
            state.head, state.sort, prefix = membership.head, membership.sort, f"{reply.id}\0"
            for key, (sender, correlation) in self._lookups.scan(prefix):
                subject = f"{key.removeprefix(prefix)}\0{reply.id}"
                lookup = PeerRequest("review", subject, "lookup", sender, correlation, b"")
                self._context.reply(lookup, _link_to(state))
            for key, mention in self._links.scan(prefix) if self._any_links else ():
                link = DecidedLink(mention, state.head, state.sort) if state.head else None
                self._tell_link(key.removeprefix(prefix), link)
        return membership if self._outbox.publish(CLUSTERS, reply.id, state, membership.cluster) else None

    def take_lookup(self, request: PeerRequest, state: RecordState) -> None:
        """A review subscribes to an object's head, or stops. The object need not exist."""
        review, _, member = request.id.partition("\0")
        self._lookups.put(f"{member}\0{review}", (request.sender, request.correlation) if request.body else None)
        if request.body and state.head != UNKNOWN_HEAD:
            self._context.reply(request, _link_to(state))

    def take_link(self, request: PeerRequest, state: RecordState) -> None:
        """A decision links a review to an object, or with an empty id to none. It rests while the object is missing."""
        review, _, member = request.id.removeprefix("link/").partition("\0")
        mention = unpack_optional(request.body, str)
        if member:
            self._links.put(f"{member}\0{review}", mention)
            self._any_links = True
        linked = state.head or not member
        self._tell_link(review, DecidedLink(mention, state.head, state.sort) if mention and linked else None)

    def _tell_link(self, review: str, link: DecidedLink | None) -> None:
        self._context.notify("review", review, "link", link)


def _link_to(state: RecordState) -> Link | None:
    return Link((state.head,), state.sort) if state.head else None

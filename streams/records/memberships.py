"""What the owner of an object does: it publishes a head's cluster, and tells the reviews that name it by id."""

from processors.records.state import UNKNOWN_HEAD, RecordState
from streams.records.channels import Outbox
from streams.stage import Context
from topics.catalogue import CLUSTERS
from topics.internal.requests import Membership, PeerRequest, Reply
from topics.packing import unpack_optional


class Memberships:
    def __init__(self, context: Context, outbox: Outbox) -> None:
        self._context, self._outbox = context, outbox
        self._lookups = context.tables.records("lookups", tuple[int, int])  # by object and review: sender, correlation

    def take_reply(self, reply: Reply, state: RecordState) -> Membership | None:
        """Follow the match stage. Returns the membership if it changed what is published on the topic of clusters."""
        # While an object moves between catalogs, only the partition that it has moved to counts.
        if "object" in state.sent and (reply.sender not in state.sent["object"][1] or reply.body is None):
            return None
        membership = unpack_optional(reply.body, Membership) or Membership(None)
        if membership.head != state.head:
            state.head, prefix = membership.head, f"{reply.id}\0"
            for key, (sender, correlation) in self._lookups.scan(prefix):
                subject = f"{key.removeprefix(prefix)}\0{reply.id}"
                lookup = PeerRequest("review", subject, "lookup", sender, correlation, b"")
                self._context.reply(lookup, [state.head] if state.head else None)
        return membership if self._outbox.publish(CLUSTERS, reply.id, state, membership.cluster) else None

    def take_lookup(self, request: PeerRequest, head: str | None) -> None:
        """A review subscribes to an object's head, or stops. The object need not exist."""
        review, _, member = request.id.partition("\0")
        self._lookups.put(f"{member}\0{review}", (request.sender, request.correlation) if request.body else None)
        if request.body and head != UNKNOWN_HEAD:
            self._context.reply(request, [head] if head else None)

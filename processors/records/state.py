"""What the owner of a record remembers beside its versions: its requests, and the replies to them."""

from collections.abc import Collection

import msgspec

from processors.records.analysis import Analysis
from topics.internal.requests import UNSOLICITED, Reply
from topics.internal.votes import Wording

UNKNOWN_HEAD = ""
"""The head of an object that the match stage has yet to place."""


class RecordState(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """It is stored apart from the record, so that a reply does not rewrite the text. Its maps are by channel."""

    sent: dict[str, tuple[int, list[int]]] = {}  # the request's correlation id, and the partitions that have it
    published: int | None = None  # a digest of its value on a compacted topic
    analysis: Analysis | None = None  # of a review
    replies: dict[str, dict[int, bytes]] = {}  # by the partition that sent them
    pending: dict[str, list[int]] = {}  # the partitions that have yet to reply
    unverified: bool = False  # its candidates have changed since they were last sent for verification
    head: str | None = None  # of an object's cluster
    wording: Wording = Wording()  # of a review
    sort: tuple[str, ...] = ()  # of an object's cluster, the kind and then the categories

    @property
    def can_verify(self) -> bool:
        """All of its candidates are known, and have yet to be verified."""
        return self.unverified and "sketch" not in self.pending

    @property
    def can_conclude(self) -> bool:
        """No reply is due that its ballot depends on."""
        return not self.pending or self.pending.keys() == {"vote"}

    def bodies(self, channel: str) -> Collection[bytes]:
        return self.replies[channel].values() if channel in self.replies else ()

    def note_request(
        self, channel: str, correlation: int, partitions: list[int], *, awaited: bool
    ) -> tuple[list[int], list[int]]:
        """Replace the request on a channel. Returns the partitions to send it to, and those to withdraw it from."""
        last, had = self.sent.pop(channel, (None, []))
        if partitions:
            self.sent[channel] = correlation, partitions
        new = partitions if correlation != last else [p for p in partitions if p not in had]
        gone = [p for p in had if p not in partitions]
        for partition in gone:
            self._close(channel, partition, None)
        if awaited and new:
            self.pending[channel] = sorted({*self.pending.get(channel, ()), *new})
        elif new:
            self.pending.pop(channel, None)
        return new, gone

    def take_reply(self, channel: str, reply: Reply) -> bool:
        """Returns False for a reply to a request that has been replaced since."""
        if reply.correlation != UNSOLICITED:
            correlation, partitions = self.sent.get(channel, (None, []))
            if reply.correlation != correlation or reply.sender not in partitions:
                return False
        self._close(channel, reply.sender, reply.body)
        return True

    def _close(self, channel: str, partition: int, body: bytes | None) -> None:
        if partition in (waiting := self.pending.get(channel, [])):
            waiting.remove(partition)
            if not waiting:
                del self.pending[channel]
        if body is not None:
            self.replies.setdefault(channel, {})[partition] = body
        elif channel in self.replies:
            self.replies[channel].pop(partition, None)
            if not self.replies[channel]:
                del self.replies[channel]

"""The kinds of request that the owner of a record sends, and sending only those that have changed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from processors.records.state import RecordState
from streams.stage import Context
from topics.catalogue import CATALOGS, ERASURES, EXTRACTION, INBOX, RULES, SKETCHES, VOTES
from topics.events import Kind
from topics.internal.requests import PeerRequest, Request
from topics.packing import digest, pack
from topics.topic import Topic


class Channel(NamedTuple):
    topic: Topic[Any]
    role: str
    awaited: bool = False  # the document waits for the replies, so it is published once, and complete


CHANNELS = {
    "sketch": Channel(SKETCHES, "sketch", awaited=True),
    "trace": Channel(SKETCHES, "sketch"),
    # A burst is rare, and its first reviews are published before it is one anyway.
    "author_burst": Channel(SKETCHES, "author_burst"),
    "verify": Channel(INBOX, "verify", awaited=True),
    "mention": Channel(CATALOGS, "mention", awaited=True),
    "lookup": Channel(INBOX, "lookup", awaited=True),
    "link": Channel(INBOX, "link"),
    "vote": Channel(VOTES, "vote"),  # most ballots count, and get no reply
    "object": Channel(CATALOGS, "object"),
    "pair": Channel(CATALOGS, "pair"),
    "moderation": Channel(INBOX, "moderation"),
    "erasure": Channel(ERASURES, "erasure"),
    "ban": Channel(EXTRACTION, "erasure"),
    "wrapper": Channel(EXTRACTION, "wrapper"),
    "reextract": Channel(EXTRACTION, "reextract"),
    "rules": Channel(RULES, "rules"),
}
"""By their stored names. A record that has several requests of one kind adds a zero byte and a suffix to the name.

The suffix is also added to the id in the message.
"""

_AFTER_REPLIES = ("verify", "vote")


class Outgoing(NamedTuple):
    """A request, with its body for each partition that is to get it. With no partition it is withdrawn."""

    channel: str
    bodies: dict[int, bytes] = {}  # noqa: RUF012
    correlation: int = 0
    awaited: bool = False  # although its channel is not
    role: str = ""  # in place of its channel's


def request(channel: str, body: object, partitions: Iterable[int], *, awaited: bool = False) -> Outgoing:
    packed = pack(body)
    return Outgoing(channel, dict.fromkeys(partitions, packed), digest(packed), awaited)


class Outbox:
    def __init__(self, context: Context) -> None:
        self._context = context

    def replace_all(self, kind: Kind, key: str, state: RecordState, requests: list[Outgoing]) -> None:
        """Send the requests that a version calls for, and withdraw those that only the last version did."""
        if state.sent:
            left = state.sent.keys() - {outgoing.channel for outgoing in requests}
            requests = [*map(Outgoing, sorted(left.difference(_AFTER_REPLIES))), *requests]
        for outgoing in requests:
            self.send(kind, key, state, outgoing)

    def send(self, kind: Kind, key: str, state: RecordState, outgoing: Outgoing, *, again: bool = False) -> None:
        """Send a request where it is new, or with `again` to all of its partitions."""
        name, bodies, correlation, is_awaited, own_role = outgoing
        base, separator, suffix = name.partition("\0")
        topic, role, awaited = CHANNELS[base]
        new, gone = state.note_request(name, correlation, list(bodies), awaited=awaited or is_awaited)
        model = PeerRequest if topic is INBOX else Request
        subject, sender, send = key + separator + suffix, self._context.partition, self._context.send_to
        for partition in bodies if again else new:
            send(topic, partition, model(kind, subject, own_role or role, sender, correlation, bodies[partition]))
        for partition in gone:
            send(topic, partition, model(kind, subject, role, sender, 0, None))

    def publish(self, topic: Topic[Any], key: str, state: RecordState, value: object) -> bool:
        """Put a record's value on a compacted topic, or delete it with None. Returns whether it has changed."""
        encoded = None if value is None else topic.encode(value)
        if (published := digest(encoded) if encoded else None) == state.published:
            return False
        state.published = published
        self._context.send_encoded(topic, key, encoded)
        return True

"""Sending a record's parts to the stages, and taking back those of its last version."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from streams.stage import Context
from topics.catalogue import PARTS
from topics.events import Kind
from topics.internal.parts import RECORD, Part
from topics.packing import digest, pack
from topics.topic import Topic


class Share(msgspec.Struct, gc=False):
    """A part to be sent."""

    topic: Topic[Part]
    partition: int
    role: str
    body: object
    awaited: bool = False  # the document waits for the stage's answer, so it is published once, and complete
    about: tuple[Kind, str] | None = None  # another record than the one that caused it


def to_assemble(context: Context, key: str, record: object) -> Share:
    """The part from which the record's document is made. It must be the last of its shares."""
    return Share(PARTS, context.partition_of(key), RECORD, record)


def to_all(context: Context, topic: Topic[Part], role: str, body: object, *, awaited: bool = False) -> Iterator[Share]:
    return (Share(topic, partition, role, body, awaited) for partition in range(context.partitions))


_Address = tuple[str, int, str, tuple[Kind, str] | None]  # a share's topic, partition, role and `about`


class Dispatcher:
    """Remembers a stamp of each part sent, so that a part that did not change causes no work downstream."""

    def __init__(self, context: Context, topics: Iterable[Topic[Part]]) -> None:
        self._context, self._topics = context, {topic.name: topic for topic in topics}
        self._sent = context.tables.records("sent", list[tuple[_Address, int]])

    def dispatch(self, records: Sequence[tuple[Kind, str, list[Share]]]) -> None:
        """Send what is new among the shares of each record. A record may appear once."""
        keys = [f"{kind}:{key}" for kind, key, _ in records]
        for row, (kind, key, shares), sent in zip(keys, records, self._sent.get_many(keys), strict=True):
            before = dict(sent) if sent else {}
            if (now := self._send(kind, key, shares, before)) != before:
                self._sent.put(row, list(now.items()) or None)

    def _send(self, kind: Kind, key: str, shares: list[Share], before: dict[_Address, int]) -> dict[_Address, int]:
        send, sender = self._context.send_to, self._context.partition
        now: dict[_Address, int] = {}
        awaits: list[tuple[str, int, int]] = []
        for share in shares:
            partition, role, about = share.partition, share.role, share.about
            body, due = pack(share.body), tuple(awaits) if role == RECORD else ()
            stamp = digest(body + pack(due) if due else body)
            now[address := (share.topic.name, partition, role, about)] = stamp
            if share.awaited:
                awaits.append((role, partition, stamp))
            if not before or before.get(address) != stamp:
                its_kind, its_key = about or (kind, key)
                send(share.topic, partition, Part(its_kind, its_key, role, sender, stamp, body, due))
        for name, partition, role, about in before.keys() - now.keys() if before else ():
            send(self._topics[name], partition, Part(*(about or (kind, key)), role, sender, 0, None))
        return now

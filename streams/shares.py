"""Sending a record's parts to the stages, and taking back those of its last version."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streams.stage import Context
from topics.catalogue import PARTS
from topics.events import Kind
from topics.packing import digest, pack
from topics.parts import RECORD, Part
from topics.topic import Topic


class Share(NamedTuple):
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


_Address = tuple[str, int, str, Kind, str]  # topic, partition, role, and the record that the part is about


class Dispatcher:
    """Remembers a stamp of each part sent, so that a part that did not change causes no work downstream."""

    def __init__(self, context: Context, topics: Iterable[Topic[Part]]) -> None:
        self._context, self._topics = context, {topic.name: topic for topic in topics}
        self._sent = context.tables.records("sent", list[tuple[_Address, int]])

    def dispatch(self, kind: Kind, key: str, shares: Iterable[Share]) -> None:
        context = self._context
        before, now, awaits = dict(self._sent.get(f"{kind}:{key}") or ()), {}, list[tuple[str, int, int]]()
        for share in shares:
            body, due = pack(share.body), awaits if share.role == RECORD else []
            stamp = digest(body + pack(due) if due else body)
            about = share.about or (kind, key)
            address = (share.topic.name, share.partition, share.role, *about)
            now[address] = stamp
            if share.awaited:
                awaits.append((share.role, share.partition, stamp))
            if before.get(address) != stamp:
                part = Part(*about, share.role, context.partition, stamp, body, due)
                context.send_to(share.topic, share.partition, part)
        for topic, partition, role, about_kind, about_id in before.keys() - now.keys():
            context.send_to(
                self._topics[topic], partition, Part(about_kind, about_id, role, context.partition, 0, None)
            )
        if now != before:
            self._sent.put(f"{kind}:{key}", list(now.items()) or None)

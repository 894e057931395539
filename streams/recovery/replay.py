"""Putting changes and dead letters back into the flow, in a way that cannot undo anything newer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from topics.catalogue import CHANGES, PAGE_CHANGES, RULES
from topics.dead_letters import ERASED, IMPORT_STAGE, DeadLetter
from topics.errors import Refused
from topics.events import Change
from topics.graph import STAGES, all_topics
from topics.internal.requests import Envelope
from topics.kafka.clients import partition_of
from topics.kafka.registry import unframed
from topics.packing import pack
from topics.settings import KafkaSettings
from topics.topic import Form, Message, Topic, bundle

_CHUNK_CHANGES, _CHUNK_BYTES = 5000, 16 * 2**20

Since = Callable[[str, int, int], Iterable[Message]]
"""The messages of a topic's partition from an offset on."""


def change_messages(changes: Iterable[Change], partitions: int) -> Iterator[Message]:
    """The messages that take versioned changes to the stages that settle versions."""
    packed = defaultdict(list)
    for change in changes:
        topic = PAGE_CHANGES if change.kind == "page" else CHANGES
        packed[topic.name, partition_of(change.id, partitions)].append(pack(change))
    for (name, partition), records in packed.items():
        yield from (Message(name, partition, None, value) for value in bundle(records))


def in_chunks(changes: Iterable[Change], partitions: int) -> Iterator[tuple[list[Change], list[Message]]]:
    """Changes with the messages that replay them, in pieces that fit in memory."""
    chunk, size = list[Change](), 0
    for change in changes:
        chunk.append(change)
        size += len(pack(change))
        if len(chunk) >= _CHUNK_CHANGES or size >= _CHUNK_BYTES:
            yield chunk, list(change_messages(chunk, partitions))
            chunk, size = [], 0
    if chunk:
        yield chunk, list(change_messages(chunk, partitions))


def letter_messages(
    letters: Sequence[DeadLetter], kafka: KafkaSettings, since: Since
) -> tuple[list[Message], list[str | None]]:
    """The messages that replay the letters, and for each letter the reason, if any, for which it has none."""
    topics, messages = {topic.name: topic for topic in all_topics()}, list[Message]()
    reasons: list[str | None] = [None] * len(letters)
    ordered: dict[tuple[str, int], dict[int, Any]] = defaultdict(dict)
    for n, letter in enumerate(letters):
        try:
            record = _record(letter, topics.get(letter.topic), kafka)
        except Refused as refusal:
            reasons[n] = refusal.detail
            continue
        if isinstance(record, Change) and not record.origin:  # its version protects later edits
            messages += change_messages(
                [replace(record, arrival=replace(record.arrival, replayed=True))], kafka.partitions
            )
        else:
            ordered[letter.topic, letter.partition][n] = record
    for (name, partition), records in ordered.items():
        topic, start = topics[name], min(letters[n].offset for n in records)
        last = _last_words(topic, since(name, partition, start), {_subject(record) for record in records.values()})
        for n, record in records.items():
            if last.get(_subject(record)) == record:
                messages.append(Message(name, partition, None, topic.encode(record)))
            else:
                reasons[n] = "a later message has replaced it"
    return messages, reasons


def _record(letter: DeadLetter, topic: Topic[Any] | None, kafka: KafkaSettings) -> Change | Envelope:
    if letter.truncated:
        raise Refused("too_large", "only the start of it was kept; publish it again from its source")
    if letter.reason == ERASED:
        raise Refused(ERASED, "its words were not kept; publish it again with a published_at, or lift the ban first")
    if letter.stage == IMPORT_STAGE:
        raise Refused("unreadable", f"it came from {letter.topic}; mend it or its mapping, and send it there again")
    if topic and topic.form.compacted and letter.stage not in (node.name for node in STAGES):
        remedy = f"stop that replica, remove its folder sinks/{letter.stage}, and start it"
        remedy += "; with OpenSearch, delete one of the sink's indexes, and it is built again"
        raise Refused("unreadable", f"the sink {letter.stage} failed on it; {remedy}")
    if topic is RULES and not letter.payload:
        raise Refused("unreadable", "a rescan was given up; activate other rules, or run `molva rebuild`")
    if topic and topic.form in (Form.EVENTS, Form.SHUFFLE):
        message = Message(letter.topic, letter.partition, None, letter.payload, letter.offset, letter.timestamp)
        for record in topic.decode(unframed(message, kafka) if topic.kind else message):
            if isinstance(record, Change | Envelope) and (letter.offset >= 0 or not getattr(record, "origin", "")):
                return record
    raise Refused("unreadable", "it cannot be put back in its order; `molva rebuild` computes it again")


def _subject(record: Change | Envelope) -> tuple[object, ...]:
    """Of two records with one subject, the one that arrives later stands."""
    return (record.key, record.origin) if isinstance(record, Change) else (record.key, record.role, record.sender)


def _last_words(topic: Topic[Any], messages: Iterable[Message], subjects: set[Any]) -> dict[Any, object]:
    last: dict[Any, object] = {}
    for message in messages:
        with suppress(Refused):
            last |= {_subject(record): record for record in topic.decode(message) if _subject(record) in subjects}
    return last

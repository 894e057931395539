"""What a stage is, and all that it may touch."""

import importlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from processors.rules import RuleSet
from processors.state.table import Tables
from topics.catalogue import INBOX
from topics.events import Kind
from topics.internal.requests import UNSOLICITED, Reply, Request
from topics.kafka.clients import partition_of
from topics.packing import pack
from topics.settings import Settings
from topics.topic import Form, Message, Topic

if TYPE_CHECKING:
    from streams.fetcher.fetcher import Fetcher

T = TypeVar("T")

RESCAN_CURSOR, IN_BACKGROUND = b"cursor", b"background"
"""Keys of the table `rules`: where the rescan under way has got to, and whether no write waits for it."""


class RowChange(NamedTuple):
    key: bytes
    old: bytes | None
    new: bytes | None


@dataclass
class Context:
    """One partition of one stage. Writes and outputs take effect together, when the batch commits."""

    partition: int
    partitions: int
    tables: Tables
    settings: Settings = field(default_factory=Settings)
    fetcher: "Fetcher | None" = None  # the worker's; there is none while state is only recomputed
    rules: RuleSet = field(default_factory=RuleSet)
    outputs: list[Message] = field(default_factory=list)  # a message each
    shuffled: dict[tuple[str, int], list[bytes]] = field(default_factory=lambda: defaultdict(list))  # to be bundled
    on_commit: list[Callable[[], object]] = field(default_factory=list)  # for counting what did happen

    def partition_of(self, key: str) -> int:
        return partition_of(key, self.partitions)

    def request_rescan(self, cursor: bytes = b"") -> None:
        """Have Stage.rescan() called from a cursor. An empty one starts afresh; another yields to one under way."""
        rules = self.tables.table("rules")
        if not cursor or rules.get(RESCAN_CURSOR) is None:
            rules.put(RESCAN_CURSOR, cursor)
            if rules.get(IN_BACKGROUND) is not None:
                rules.delete(IN_BACKGROUND)

    def send(self, topic: Topic[T], key: str, record: T | None) -> None:
        """Send a record to its key's partition. On a compacted topic None deletes the key."""
        if topic.form is Form.SHUFFLE:
            self.shuffled[topic.name, self.partition_of(key)].append(pack(record))
        else:
            self.send_encoded(topic, key, None if record is None else topic.encode(record))

    def send_encoded(self, topic: Topic[Any], key: str, value: bytes | None) -> None:
        """Send a message of its own to its key's partition."""
        self.outputs.append(Message(topic.name, self.partition_of(key), key.encode(), value))

    def send_to(self, topic: Topic[T], partition: int, record: T) -> None:
        """Send a record to one partition of a shuffle topic."""
        self.shuffled[topic.name, partition].append(pack(record))

    def reply(self, request: Request, value: object) -> None:
        """Reply to the owner that sent a request. An empty value says that there is nothing to report."""
        body = pack(value) if value else None
        reply = Reply(request.kind, request.id, request.role, self.partition, request.correlation, body)
        self.send_to(INBOX, request.sender, reply)

    def notify(self, kind: Kind, key: str, role: str, value: object) -> None:
        """Tell a record's owner something that holds whatever it has last requested. None takes it back."""
        body = None if value is None else pack(value)
        self.send(INBOX, key, Reply(kind, key, role, self.partition, UNSOLICITED, body))


class Stage(ABC):
    """A stage is built anew after any failure, so it may cache what its tables hold."""

    subjects: ClassVar[tuple[str, ...]] = ()
    """The sections of the rule set whose change calls for a rescan."""

    revision: ClassVar[int] = 0
    """Raise it with any change of code that would conclude something else from the same stored records."""

    data_folders: ClassVar[tuple[str, ...]] = ()
    """The folders of `processors/` whose default rules, word lists and weights bear on its conclusions."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def process(self, topic: Topic[Any], records: Sequence[Any]) -> None:
        """Handle a batch. If it raises, its work is undone and the record at fault is found and dead-lettered."""

    def failed(self, record: Any) -> None:  # noqa: B027
        """A record has gone to the dead letters. Tell whoever would wait for it for ever."""

    def rescan(self, cursor: bytes) -> bytes | None:
        """Redo one slice of the state under new rules. The first cursor is empty; return the next, or None."""
        return None

    def recompute(self) -> None:
        """Begin to redo all stored conclusions, because they come from another revision or other data files."""
        self.context.request_rescan()

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:  # noqa: B027
        """Bring the tables that are not logged in line with rows that a restore has just written to one that is."""


def make_stage(name: str, context: Context) -> Stage:
    """STAGE in `streams/stages/<name>.py`, or in any module given by its full name."""
    stage: Stage = importlib.import_module(name if "." in name else f"streams.stages.{name}").STAGE(context)
    return stage

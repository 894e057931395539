"""What the query service knows about the flow behind it: its progress and its dead letters."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from topics.dead_letters import DeadLetter
from topics.graph import JOBS, SINKS, STAGES
from topics.kafka.notices import Loss


class Member(msgspec.Struct):
    name: str
    host: str
    partitions: list[int]


class Step(msgspec.Struct):
    """A stage, a long job, or a sink."""

    name: str
    role: Literal["stage", "sink", "job"]
    lag: int = 0  # messages that wait for it
    lag_seconds: float = 0  # for how long the oldest of them has been seen waiting
    rescanning: bool = False
    owners: list[Member] = msgspec.field(default_factory=list)
    unowned: list[int] = msgspec.field(default_factory=list)  # the partitions that no worker runs
    problem: str | None = None  # why it makes no progress
    group: str | None = None  # the consumer group of a sink that the workers run, which feeds OpenSearch


class Filed(NamedTuple):
    """A dead letter and its place on the dead-letter topic."""

    partition: int
    offset: int
    time: int  # milliseconds
    letter: DeadLetter

    @property
    def id(self) -> str:
        return f"{self.partition}-{self.offset}"


class Monitor:
    """As it stands it describes a flow with no broker, in which nothing waits. Runners refine it."""

    connected = True

    @property
    def age(self) -> float:
        """The answers show all that was accepted until this many seconds ago."""
        return 0

    async def steps(self) -> list[Step]:
        return [*(Step(node.name, "stage") for node in STAGES), *(Step(node.name, "sink") for node in SINKS)]

    async def jobs(self) -> list[Step]:
        """The lag of a long job counts the requests that it has yet to finish."""
        return [Step(job.name, "job") for job in JOBS]

    async def losses(self) -> list[Loss]:
        """The logs that have lost their end, until someone accepts that."""
        return []

    def letters(self, before: dict[int, int]) -> Iterator[Filed]:
        """The dead letters, newest first, below the given offset of each partition. It may block."""
        return iter(())

    def letter(self, partition: int, offset: int) -> Filed | None:
        return next((filed for filed in self.letters({}) if filed[:2] == (partition, offset)), None)

    def replay(self, letters: Sequence[DeadLetter]) -> list[str | None]:
        """Put letters back into the flow. Returns for each the reason, if any, for which it stayed out."""
        return ["this runner keeps no dead letters"] * len(letters)

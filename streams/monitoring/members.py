"""Who is in the stages' consumer groups.

librdkafka can abort its process when a coordinator goes away during this request (its issue 4605), so a helper process
asks. It reads the settings and then a request from each line, and ends with its input.
"""

import asyncio
import sys
import time
from collections.abc import Callable

import msgspec
from confluent_kafka import KafkaException

from topics.errors import Unavailable
from topics.kafka import clients
from topics.settings import KafkaSettings

Members = dict[str, list[tuple[str, str, list[int]]]]
"""By group, the name, host and partitions of each member."""

_FRESH_SECONDS, _IDLE_SECONDS, _TIMEOUT = 1, 60, 15


class Membership:
    def __init__(self, kafka: KafkaSettings, groups: Callable[[], list[str]]) -> None:
        self._kafka, self._groups = kafka, groups
        self._helper: asyncio.subprocess.Process | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._turn, self._last = asyncio.Lock(), (-float("inf"), Members())

    async def members(self) -> Members:
        async with self._turn:
            if time.monotonic() - self._last[0] > _FRESH_SECONDS:
                try:
                    found = msgspec.json.decode(await asyncio.wait_for(self._ask(), _TIMEOUT), type=Members)
                except BaseException as error:  # an answer that came later would be taken for the next one
                    self.close()
                    if isinstance(error, OSError | msgspec.DecodeError):
                        raise Unavailable("Kafka does not say who is in the consumer groups.") from None
                    raise
                self._last = (time.monotonic(), found)
            return self._last[1]

    async def _ask(self) -> bytes:
        request = msgspec.json.encode(self._groups()) + b"\n"
        if not self._helper:
            pipe = asyncio.subprocess.PIPE
            self._helper = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, limit=2**24
            )
            request = msgspec.json.encode(self._kafka) + b"\n" + request
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.close)
        assert self._helper.stdin
        assert self._helper.stdout
        self._helper.stdin.write(request)
        return await self._helper.stdout.readline()

    def close(self) -> None:
        if self._helper and self._helper.stdin:
            self._helper.stdin.close()
        self._helper = None


def _answer() -> None:
    kafka = msgspec.json.decode(sys.stdin.buffer.readline(), type=KafkaSettings)
    admin = clients.admin(kafka)
    for line in sys.stdin.buffer:
        stages, found = msgspec.json.decode(line, type=list[str]), Members()
        groups = admin.describe_consumer_groups(list(map(kafka.name, stages)), request_timeout=5)
        for stage in stages:
            found[stage] = sorted(
                (
                    member.group_instance_id or member.client_id,
                    member.host.lstrip("/"),
                    sorted({tp.partition for tp in getattr(member.assignment, "topic_partitions", ())}),
                )
                for member in groups[kafka.name(stage)].result().members
            )
        print(msgspec.json.encode(found).decode(), flush=True)


if __name__ == "__main__":
    try:
        _answer()
    except (KafkaException, BrokenPipeError, KeyboardInterrupt):
        sys.exit(1)

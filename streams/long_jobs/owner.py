"""A worker's part in one long job.

The workers form a consumer group on the job's requests, which all go to partition 0. Its owner starts a process for
each request, and commits the offset when that has ended. So the requests of a dead worker go to the next owner.
"""

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import takewhile
from typing import Any

import msgspec
from confluent_kafka import KafkaException, TopicPartition

from streams.runtime.consumer import IDLE_SECONDS, Batch
from streams.settings import WorkerSettings
from topics.graph import Job, Node
from topics.kafka import clients
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

_ATTEMPTS, _RETRY_SECONDS = 3, 2


class JobOwner:
    """A poll loop that does all its work in poll(). All calls come from one thread."""

    def __init__(self, job: Job, settings: Settings) -> None:
        self.node: Node = job
        self._settings, kafka = settings, settings.get(KafkaSettings)
        self._topic, self._about = kafka.name(job.requests.name), {"stage": job.name}
        self._queue: list[tuple[int, bytes]] = []  # offsets and requests
        self._process: subprocess.Popen[bytes] | None = None
        self._taken, self._failures, self._not_before = 0, 0, 0.0
        # With a cooperative assignor, a rebalance that leaves partition 0 where it is does not stop the job.
        config = {"partition.assignment.strategy": "cooperative-sticky", "group.protocol": "classic"}
        if member := settings.get(WorkerSettings).member:
            config["client.id"] = member
        self._consumer = clients.consumer(kafka, job.name, config | {"auto.offset.reset": "earliest"})
        self._consumer.subscribe([self._topic], on_revoke=self._on_revoke, on_lost=self._on_revoke)

    def poll(self) -> None:
        message = self._consumer.poll(0.1 if self._queue else IDLE_SECONDS)
        if message is not None:  # read all that waits first, so that equal requests share a process
            if not message.error() and message.partition() == 0:
                self._queue.append((message.offset() or 0, message.value() or b""))
        elif self._process:
            if (status := self._process.poll()) is not None:
                self._ended(status)
        elif self._queue and time.monotonic() >= self._not_before:
            self._start()

    def run(self, batch: Batch) -> None:
        """Never called, since poll() returns no batch."""

    def close(self) -> None:
        self._stop()
        self._consumer.close()

    def _start(self) -> None:
        request = self._queue[0][1]
        self._taken = len(list(takewhile(lambda queued: queued[1] == request, self._queue)))
        log.info("%s: starting the job", self.node.name, extra=self._about)
        # With this variable, each process would leave files of metrics behind.
        environment = {name: value for name, value in os.environ.items() if name != "PROMETHEUS_MULTIPROC_DIR"}
        try:
            command = [sys.executable, "-P", "-m", "ops.job", self.node.name]
            self._process = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, env=environment)
            assert self._process.stdin
            self._process.stdin.write(msgspec.json.encode([self._settings.values, request]) + b"\n")
        except OSError as error:
            log.error("%s: the job cannot be started: %s", self.node.name, error, extra=self._about)
            self._ended(1)

    def _ended(self, status: int) -> None:
        self._stop()
        problem = ""
        if status:
            self._failures += 1
            self._not_before = time.monotonic() + _RETRY_SECONDS * self._failures
            ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            log.error("%s: the job %s", self.node.name, ending, extra=self._about)
            if self._failures < _ATTEMPTS:
                return
            problem = f"The {self.node.name} job failed {_ATTEMPTS} times and last {ending}; see its worker's log."
        done = TopicPartition(self._topic, 0, self._queue[self._taken - 1][0] + 1, problem)
        self._failures = 0
        with suppress(KafkaException):  # then the job runs again, and finds what it has done
            self._consumer.commit(offsets=[done], asynchronous=False)
            del self._queue[: self._taken]

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _on_revoke(self, _: Any, tps: list[TopicPartition]) -> None:
        if any(tp.partition == 0 for tp in tps):
            self._stop()
            self._queue, self._failures = [], 0

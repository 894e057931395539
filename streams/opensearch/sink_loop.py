"""The poll loop of one OpenSearch sink in a worker. It feeds each generation that the manifest names."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from sinks.opensearch.client import Connection
from sinks.opensearch.feeds import FEEDS
from sinks.opensearch.generations import Generations, installation_name
from sinks.opensearch.settings import OpenSearchSettings
from streams.monitoring import metrics
from streams.opensearch.member import GroupMember
from streams.runtime.consumer import IDLE_SECONDS, Batch
from streams.runtime.error_limit import TooManyErrors
from topics.errors import Unavailable
from topics.graph import SINKS, Node
from topics.kafka.notices import report_problem
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

log = logging.getLogger(__name__)

_MANIFEST_SECONDS, _FIRST_MANIFEST_SECONDS, _SHARED_POLL_SECONDS = 3, 0.3, 0.05


class GroupSinkLoop:
    """All calls come from one thread. Whatever is wrong with OpenSearch, it waits, and the worker's stages go on."""

    def __init__(
        self, node: Node, generations: Generations, settings: Settings, send: Callable[[list[Message]], object]
    ) -> None:
        self.node, self._generations, self._settings, self._send = node, generations, settings, send
        self._members: dict[str, GroupMember] = {}
        self._polled: list[GroupMember] = []  # the one that was polled last is last
        self._read_at, self._checked = 0.0, False
        self._problem: Exception | None = None  # with the manifest
        self._reported: tuple[str, set[int]] = ("", set())
        metrics.declare(node.name)

    def poll(self) -> Batch | None:
        if time.monotonic() >= self._read_at:
            self._follow_manifest()
        self._report()
        if not self._polled:
            time.sleep(_FIRST_MANIFEST_SECONDS)
            return None
        self._polled.append(self._polled.pop(0))
        return self._polled[-1].poll(_SHARED_POLL_SECONDS if self._polled[1:] else IDLE_SECONDS)

    def run(self, batch: Batch) -> None:
        self._polled[-1].run(batch)

    def close(self) -> None:
        for member in self._members.values():
            member.close()

    def _follow_manifest(self) -> None:
        try:
            if not self._checked:
                self._generations.connection.check()
            manifest, self._checked, self._problem = self._generations.read()[0], True, None
        except Unavailable as error:
            if str(error) != str(self._problem):
                log.error("%s waits. %s", self.node.name, error, extra={"stage": self.node.name})
            self._problem = error.with_traceback(None)
        else:
            feed = FEEDS[self.node.name]
            ours = (
                g
                for g in manifest.generations
                if g.design.layout == feed.layout and feed.understands(g.design.definition)
            )
            wanted = {generation.id: generation for generation in ours}
            for gone in self._members.keys() - wanted.keys():
                self._members.pop(gone).close()
            for new in wanted.keys() - self._members.keys():
                self._members[new] = GroupMember(self.node, self._generations, wanted[new], self._settings, self._send)
            self._polled = list(self._members.values())
        patient = self._members or self._problem
        self._read_at = time.monotonic() + (_MANIFEST_SECONDS if patient else _FIRST_MANIFEST_SECONDS)

    def _report(self) -> None:
        """Tell `molva status` why the sink waits, or that it no longer does."""
        problem = next(filter(None, (self._problem, *(member.problem for member in self._polled))), None)
        metrics.FAILING.labels(self.node.name).set(isinstance(problem, TooManyErrors))
        partitions = {p for member in self._polled for _, p in member.assigned} or ({0} if problem else set())
        if (notice := (str(problem or ""), partitions)) != self._reported:
            kafka = self._settings.get(KafkaSettings)
            with suppress(Unavailable):
                if self._reported[0]:
                    report_problem(kafka, self.node.name, self._reported[1] - partitions, "")
                report_problem(kafka, self.node.name, partitions, notice[0])
                self._reported = notice


def sink_loops(
    settings: Settings, topic_ids: dict[str, str], send: Callable[[list[Message]], object]
) -> list[GroupSinkLoop]:
    connection = Connection(settings.get(OpenSearchSettings))
    installation = installation_name(settings.get(KafkaSettings), topic_ids)
    nodes = (node for node in SINKS if node.name in FEEDS)
    return [GroupSinkLoop(node, Generations(connection, installation, node.name), settings, send) for node in nodes]

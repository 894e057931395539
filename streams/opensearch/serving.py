"""What a query service runs in place of the sinks that OpenSearch takes over."""

import asyncio
import logging
import time
from functools import partial

from sinks.opensearch.backend import OpenSearchBackend
from sinks.opensearch.client import Connection
from sinks.opensearch.documents.layout import definition_of
from sinks.opensearch.feeds import FEEDS
from sinks.opensearch.generations import Design, Generations, installation_name
from sinks.opensearch.settings import OpenSearchSettings
from sinks.search.rules_file import RulesFile
from sinks.search.settings import SearchSettings
from streams.app import App
from streams.opensearch.follower import SinkFollower
from topics.errors import MolvaError, Unavailable
from topics.graph import SINKS, Node
from topics.kafka.progress import Progress
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

_START_SECONDS, _FOLLOW_SECONDS, _PURGE_LOOK_SECONDS = 15, 2.0, 60.0


class OpenSearchServing:
    def __init__(self, settings: Settings, topic_ids: dict[str, str], progress: Progress) -> None:
        self._connection, self._topic_ids = Connection(settings.get(OpenSearchSettings)), topic_ids
        self._rules_file = RulesFile(settings.get(SearchSettings).rules)
        installation = installation_name(settings.get(KafkaSettings), topic_ids)
        self.followers = {
            node.name: SinkFollower(
                node, Generations(self._connection, installation, node.name), progress, partial(self._design, node)
            )
            for node in SINKS
            if node.name in FEEDS
        }
        self.backend = OpenSearchBackend(self._connection, self.followers, self._rules_file)

    async def start(self, app: App) -> None:
        """Raises MolvaError if OpenSearch cannot be used. An index that is being made fails for a moment."""
        deadline = time.monotonic() + _START_SECONDS
        await self._follow()
        while problems := [one.problem for one in self.followers.values() if one.problem and not one.caught_up]:
            if time.monotonic() > deadline:
                raise MolvaError(problems[0])
            await asyncio.sleep(1)
            await self._follow()
        app.timer(_FOLLOW_SECONDS)(self._follow)
        app.timer(min(_PURGE_LOOK_SECONDS, self._connection.settings.purge_seconds / 4))(self._purge)

    async def _follow(self, *_: object) -> None:
        await asyncio.to_thread(self._rules_file.reread)
        await asyncio.gather(*(follower.follow() for follower in self.followers.values()))

    async def _purge(self, *_: object) -> None:
        for name, follower in self.followers.items():
            try:
                await asyncio.to_thread(follower.lifecycle.purge_if_due)
            except Unavailable as error:
                log.error("The purge of %s has failed, and will be tried again. %s", name, error)

    def _design(self, node: Node) -> Design:
        definition = definition_of(self._rules_file.rules) if node.name == "documents" else ""
        topics = ",".join(self._topic_ids[topic.name] for topic in node.reads)
        return Design(definition, FEEDS[node.name].layout, self._connection.settings.shards, topics)

"""OpenSearch beside an in-process system, fed with all that the system's own sinks are given."""

import threading
import uuid

from sinks.opensearch.backend import OpenSearchBackend
from sinks.opensearch.client import Connection
from sinks.opensearch.documents.layout import definition_of
from sinks.opensearch.feeds import FEEDS
from sinks.opensearch.generations import Design, Generations, drop_installation
from sinks.opensearch.settings import OpenSearchSettings
from streams.opensearch.task import FeedTask
from topics.graph import SINKS
from topics.kafka.clients import partition_of
from topics.topic import Message

PARTITIONS = 3


class FedIndexes:
    """One sink's indexes, with a list in place of its topics. A reader finds all that was put there before it."""

    building = None

    def __init__(self, connection, installation, name, definition=""):
        self.node = next(node for node in SINKS if node.name == name)
        self.connection, self.log, self.dead_letters = connection, [], []
        self.generations = Generations(connection, installation, name)
        self.generation = self.generations.create(
            Design(definition, FEEDS[name].layout, connection.settings.shards, "")
        )
        self._ends, self._fed, self._lock = {}, 0, threading.RLock()
        self._task = self.new_task()

    def new_task(self):
        """Another worker's."""
        return FeedTask(self.node, self.connection, self.generations.indexes(self.generation), self.dead_letters.extend)

    def put(self, topic, records):
        with self._lock:
            for key, record in records:
                offset = self._ends.get(tp := (topic.name, partition_of(key, PARTITIONS)), 0)
                self.log.append(Message(*tp, key.encode(), None if record is None else topic.encode(record), offset))
                self._ends[tp] = offset + 1

    def feed(self, messages, task=None):
        (task := task or self._task).start(messages, None)
        list(task.acknowledged())
        self.connection.refresh(self.generations.names(self.generation))

    @property
    def positions(self):
        with self._lock:
            if self._fed < len(self.log):
                self.feed(self.log[self._fed :])
                self._fed = len(self.log)
                assert not self.dead_letters
            return dict(self._ends)

    @property
    def indexes(self):
        assert self.positions is not None
        return self.generations.indexes(self.generation)

    def close(self):
        self._task.close()


class Mirror:
    def __init__(self, url, system, **settings):
        self.connection = Connection(OpenSearchSettings(url=url, **settings))
        self.installation, rules_file = f"t{uuid.uuid4().hex}", system.runner.sinks["documents"].search.rules_file
        definitions = {"documents": definition_of(rules_file.rules)}
        self.sinks = {
            name: FedIndexes(self.connection, self.installation, name, definitions.get(name, "")) for name in FEEDS
        }
        for name, own in self.sinks.items():
            _tee(system.runner.sinks[name], own)
        self.backend = OpenSearchBackend(self.connection, self.sinks, rules_file)

    def close(self):
        for sink in self.sinks.values():
            sink.close()
        drop_installation(self.connection, self.installation)
        self.connection.close()


def _tee(sink, indexes):
    apply = sink.apply

    def both(topic, records):
        apply(topic, records)
        indexes.put(topic, records)

    sink.apply = both

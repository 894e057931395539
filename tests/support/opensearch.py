"""OpenSearch beside an in-process system, fed with all that the system's own sinks are given."""

import json
import threading
import uuid
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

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


class StandIn(ThreadingHTTPServer):
    """A server on loopback whose `answer` may give a status and a body. Other requests go on to `behind`."""

    daemon_threads = True

    def __init__(self, behind=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.behind, self.answer = behind, lambda request, body: None
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def forward(self, request, body):
        with closing(HTTPConnection(self.behind.removeprefix("http://"))) as connection:
            connection.request(request.command, request.path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.answer(self, body) or self.server.forward(self, body)
        answer = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if answer.startswith(b"<") else "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_POST = do_PUT = do_DELETE = do_HEAD = do_GET

    def log_message(self, *_):
        pass

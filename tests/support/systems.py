"""The system on each runner, behind one interface."""

import asyncio
import json
import sys
import threading
import uuid
from pathlib import Path

import msgspec
from confluent_kafka import Producer

from ops.client import Client, ServiceError, quote
from ops.local.claims import free_port, listen
from ops.local.supervisor import Child, stop_children
from ops.settings import HANDOVER
from sinks.api.server import Server
from sinks.api.service import Service
from streams.local import LocalGateway, LocalRunner
from tests.support.kafka import eventually, read_topic
from topics.dead_letters import DeadLetter
from topics.errors import MolvaError
from topics.settings import Settings
from topics.topic import Message

ROOT = Path(__file__).parent.parent.parent


class Api(Client):
    def publish(self, kinds, events):
        return self.request("POST", f"/v1/{kinds}", "\n".join(map(json.dumps, events)).encode())

    def delete(self, kinds, key):
        return self.request("DELETE", f"/v1/{kinds}/{quote(key)}")

    def find(self, kinds, key, **query):
        """A record, or None if there is none."""
        try:
            return self.get(f"/v1/{kinds}/{quote(key)}", **query)
        except ServiceError as error:
            if error.status not in (404, 410):
                raise
            return None

    def search(self, words, kind="review", **query):
        return [hit["id"] for hit in self.get("/v1/search", q=words, type=kind, **query)["hits"]]

    def ready(self):
        try:
            return self.get("/readyz")
        except MolvaError:
            return False


class System(Api):
    def decide(self, key, value, **fields):
        self.send_raw("decisions", json.dumps({"id": key, "value": value, **fields}).encode())


class LocalSystem(System):
    def __init__(self, folder, partitions=3, **sections):
        self.settings = Settings({"kafka": {"partitions": partitions}, "storage": {"data": str(folder)}})
        self.settings = self.settings.overlay(**sections)
        self.runner = LocalRunner(self.settings)
        self.service = Service(self.settings, LocalGateway(self.runner), self.runner.sinks)
        self._socket = listen("127.0.0.1", 0)
        super().__init__(f"http://127.0.0.1:{self._socket.getsockname()[1]}")

    def __enter__(self):
        self._loop, self._web = asyncio.new_event_loop(), Server(self.service)
        self._loop.run_until_complete(self._web.start(self._socket))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._web.stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.runner.close()

    def send_raw(self, topic, value, partition=0):
        self.runner.send([Message(topic, partition, None, value)])

    def dead_letters(self):
        return self.runner.dead_letters


class KafkaSystem(System):
    source = ROOT  # of the roles that it starts

    def __init__(self, folder, brokers, partitions=3, workers=1, **sections):
        self.folder, self.brokers, self.partitions, self._workers = folder, brokers, partitions, workers
        self.prefix, port = f"t{uuid.uuid4().hex[:8]}", free_port()
        kafka = {"brokers": brokers, "prefix": self.prefix, "partitions": partitions}
        self.settings = Settings({"kafka": kafka, "service": {"port": port}}).overlay(**sections)
        self.children = {}
        self._producer = Producer({"bootstrap.servers": brokers})
        super().__init__(f"http://127.0.0.1:{port}")

    def __enter__(self):
        try:
            self.start("serve", "serve")
            for n in range(self._workers):
                self.start(f"worker-{n}", "worker")
            eventually(self.ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        stop_children(list(self.children.values()), timeout=0)

    def start(self, name, *arguments, module="ops", **sections):
        own = self.settings.overlay(storage={"data": str(self.folder / name)}, worker={"member": name})
        environment = {HANDOVER: json.dumps(own.overlay(**sections).values), "PYTHONPATH": str(self.source)}
        self.children[name] = Child(name, [sys.executable, "-m", module, *arguments], environment, folder=self.source)
        self.children[name].start()
        return self.children[name]

    def kill(self, name):
        self.children[name].process.kill()
        self.children[name].process.wait()

    def settle(self):
        self.request("POST", "/v1/settle", b"", timeout=240)

    def send_raw(self, topic, value, partition=0):
        self._producer.produce(f"{self.prefix}.{topic}", value, partition=partition)
        assert self._producer.flush(60) == 0

    def read_topic(self, topic):
        return read_topic(self.brokers, f"{self.prefix}.{topic}", self.partitions)

    def dead_letters(self):
        return [msgspec.json.decode(m.value(), type=DeadLetter) for m in self.read_topic("dead-letters")]

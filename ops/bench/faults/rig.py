"""Three brokers, two workers and two replicas, all children of this process, and the faults that they suffer."""

import json
import os
import random
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from confluent_kafka import KafkaException

from ops.bench.harness.system import by_stage
from ops.broker.cluster import local_cluster
from ops.broker.segments import batch_offsets
from ops.client import Client
from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from ops.settings import HANDOVER, UpSettings, load_settings
from topics.catalogue import REVIEWS
from topics.errors import MolvaError, Unavailable
from topics.kafka import clients
from topics.kafka.notices import accept_losses, read_losses
from topics.kafka.provision import ensure_topics
from topics.settings import KafkaSettings, Settings

TIMEOUT = 240
_FULL_DISK_SECONDS = 4


class Rig:
    def __init__(self, folder: Path, partitions: int, seed: int) -> None:
        self._rng = random.Random(seed)
        self._folder, self._brokers = folder, local_cluster(folder, load_settings().get(UpSettings))
        addresses = ",".join(broker.address for broker in self._brokers)
        self.settings = Settings({"kafka": {"brokers": addresses, "partitions": partitions, "replication_factor": 3}})
        self.kafka = self.settings.get(KafkaSettings)
        self._ports = {f"{role}-{n}": free_port() for role in ("worker", "replica") for n in range(2)}
        self.replicas = [Client(f"127.0.0.1:{self._ports[f'replica-{n}']}", timeout=100) for n in range(2)]
        self.roles = {
            "broker": [broker.child for broker in self._brokers],
            "worker": [self._child(f"worker-{n}", "worker") for n in range(2)],
            "replica": [self._child(f"replica-{n}", "serve") for n in range(2)],
        }
        self.unplanned_exits, self.reported_truncations = 0, 0
        self._losses_due: set[tuple[str, int]] = set()
        self.false_alarms: list[tuple[str, int]] = []
        self.writing = threading.RLock()  # the load holds it for each round
        self._probes, self._last_seen = 0, "nothing"

    def settings_of(self, name: str) -> Settings:
        port = self._ports[name]
        return self.settings.overlay(
            storage={"data": name},
            worker={"member": name, "metrics_port": port},
            service={"port": port, "after_seconds": 80},
        )

    def _child(self, name: str, command: str) -> Child:
        log, environment = self._folder / f"{name}.log", {HANDOVER: json.dumps(self.settings_of(name).values)}
        return Child(name, [sys.executable, "-P", "-m", "ops", command], environment, log, folder=self._folder)

    def start(self) -> None:
        for broker in self._brokers:
            broker.child.start()
        for broker in self._brokers:
            broker.wait_until_ready()
        self._admin = clients.admin(self.kafka)
        self.until(self.replicated, "the brokers to meet")
        ensure_topics(self.kafka, TIMEOUT)
        for child in (*self.roles["worker"], *self.roles["replica"]):
            child.start()
        self.until(self.flowing, "the first write")
        self.until(self.healthy, "both workers to get partitions")

    def stop(self) -> None:
        stop_children(self._children(), timeout=0)

    def _children(self) -> list[Child]:
        """One may have several roles."""
        return list({child.name: child for children in self.roles.values() for child in children}.values())

    def until(self, condition: Callable[[], object], what: str) -> None:
        """Wait, and meanwhile restart what has ended by itself, as a service manager would."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                if condition():
                    return
            except (MolvaError, Unavailable, KafkaException) as error:
                self._last_seen = str(error)
            children = [child for child in self._children() if child.process]
            if time.monotonic() > deadline:
                for child in children:
                    print(f"--- {child.name}\n{child.last_words()}", file=sys.stderr)
                raise MolvaError(f"Waited {TIMEOUT} seconds in vain for {what}. Last seen: {self._last_seen}.")
            for child in children:
                if not child.running:
                    print(f"{child.name} ended with {child.status}:\n{child.last_words()}", file=sys.stderr)
                    self.unplanned_exits += 1
                    child.start()
            time.sleep(0.2)

    def flowing(self) -> bool:
        """Whether a new write shows on both replicas."""
        for replica in self.replicas:
            replica.get("/readyz")
        self._probes += 1
        probe = {"id": "probe", "rating": 1, "n": self._probes}
        token = self.replicas[0].request("POST", "/v1/reviews", probe)["token"]
        answers = [replica.get("/v1/reviews/probe", after=token) for replica in self.replicas]
        return all(answer["attributes"]["n"] == self._probes for answer in answers)

    def replicated(self) -> bool:
        cluster = self._admin.list_topics(timeout=5)
        partitions = [(name, p) for name, topic in cluster.topics.items() for p in topic.partitions.values()]
        behind = [f"{name}/{p.id}" for name, p in partitions if len(p.isrs) < len(p.replicas)]
        self._last_seen = f"{len(cluster.brokers)} brokers, and copies behind in {behind}"
        return len(cluster.brokers) == 3 and not behind

    def healthy(self) -> bool:
        """Whether all Kafka replicas are in sync and every worker owns partitions, so the next fault may strike."""
        if not self.replicated():
            return False
        names, owners = {child.name for child in self.roles["worker"]}, self._owners()
        self._last_seen = f"the stages' owners were {owners}"
        return all(own == names for own in owners)

    def _owners(self) -> list[set[str]]:
        """Of each stage, and of each sink that the workers run."""
        steps = [one for one in self.replicas[0].get("/v1/status")["stages"] if one["role"] == "stage" or one["group"]]
        return [{owner["name"] for owner in step["owners"] if owner["partitions"]} for step in steps]

    def findings(self) -> dict[str, list[str]]:
        """What is wrong at the end and shows in no replica's answers, by kind."""
        return {}

    # Each fault returns once its cause is gone. Signals go through the child's own handle, never to a bare pid.

    def kill(self, child: Child) -> None:
        stop_children([child], timeout=None)
        child.start()

    def restart(self, child: Child) -> None:
        stop_children([child], timeout=60)
        child.start()

    def wipe(self, child: Child) -> None:
        stop_children([child], timeout=None)
        shutil.rmtree(self._folder / child.name)
        child.start()

    def damage(self, child: Child) -> None:
        """Every table file and manifest of about half of its stores is cut at a random place."""
        stop_children([child], timeout=None)
        stores = sorted(path.parent for path in (self._folder / child.name).glob("*/*/CURRENT"))
        for store in self._rng.sample(stores, (len(stores) + 1) // 2):
            for path in sorted([*store.glob("*.sst"), *store.glob("MANIFEST-*")]):
                os.truncate(path, self._rng.randrange(path.stat().st_size + 1))
        child.start()

    def cut_logs(self, child: Child) -> None:
        """A power cut at one broker: each of Molva's logs loses up to 4 KB, which the other replicas still hold."""
        stop_children([child], timeout=None)
        for path in self._last_segments(child, "*"):
            os.truncate(path, max(0, path.stat().st_size - self._rng.randrange(4096)))
        child.start()

    def cut_inputs_everywhere(self, _: Child) -> None:
        """All brokers lose the last five batches of `reviews`, under running workers and replicas.

        The load waits until those have been read, as nothing could bring back an event that had not.
        """
        with self.writing:
            self.until(self.flowing, "the load to be read")
            self.until(self.replicated, "the copies to agree")
            stop_children(self.roles["broker"], timeout=None)
            for child in self.roles["broker"]:
                for path in self._last_segments(child, REVIEWS.name):
                    os.truncate(path, min(batch_offsets(path)[-5:], default=0))
                child.start()
        self._losses_due = {(REVIEWS.name, partition) for partition in range(self.kafka.partitions)}

    def losses_reported(self) -> bool:
        """Every log that was cut on all brokers has been reported. Any other report is a false alarm."""
        losses = read_losses(self.kafka)
        partitions = {(loss.topic, loss.partition) for loss in losses}
        if partitions >= self._losses_due:
            self.reported_truncations += len(self._losses_due)
            self.false_alarms += sorted(partitions - self._losses_due)
            self._losses_due = set()
            accept_losses(self.kafka, losses)
        return not self._losses_due

    def _last_segments(self, broker: Child, topics: str) -> list[Path]:
        partitions = sorted((self._folder / broker.name / "log").glob(f"{self.kafka.name(topics)}-[0-9]*"))
        return [max(partition.glob("*.log")) for partition in partitions]

    def pause(self, child: Child) -> None:
        with self.paused(child):
            pass

    @contextmanager
    def paused(self, child: Child) -> Iterator[None]:
        """Suspend a worker, and resume it after the other worker has taken its partitions and committed."""
        assert child.process
        child.process.send_signal(signal.SIGSTOP)
        self.until(lambda: all(owners and child.name not in owners for owners in self._owners()), "a take-over")
        self.until(self.flowing, "the other worker")
        yield
        child.process.send_signal(signal.SIGCONT)

    def fill_disk(self, child: Child) -> None:
        """A limit on the size of this child's files makes each of its writes fail, and leaves the real disk alone."""
        assert child.process
        process, before = psutil.Process(child.process.pid), self._aborts(child)
        limits, deadline = process.rlimit(psutil.RLIMIT_FSIZE), time.monotonic() + TIMEOUT
        process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
        time.sleep(_FULL_DISK_SECONDS)
        while child.running and self._aborts(child) <= before:  # it counts only once a write has failed
            if time.monotonic() > deadline:
                raise MolvaError(f"{child.name} took no notice of its full disk.")
            time.sleep(0.5)
        if child.running:
            process.rlimit(psutil.RLIMIT_FSIZE, limits)
        else:  # a replica stops rather than serve answers that no longer move
            child.start()

    def _aborts(self, child: Child) -> float:
        with suppress(MolvaError):
            client = Client(f"127.0.0.1:{self._ports[child.name]}", timeout=30)
            return sum(by_stage(client, "molva_transaction_aborts_total").values())
        return 0

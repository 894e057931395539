"""The rig with two OpenSearch nodes, on which every index has two shards and each shard two copies."""

import signal
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from ops.bench.faults import Faults
from ops.bench.faults.relay import HeldBulk, Relay, statuses
from ops.bench.faults.rig import Rig
from ops.bench.harness.measure import agree
from ops.local.opensearch import LocalCluster
from ops.local.supervisor import Child, stop_children
from topics.settings import Settings

_STUCK_SECONDS = 1
_PAGE = 5000


class OpenSearchRig(Rig):
    def __init__(self, folder: Path, partitions: int, seed: int, cluster: LocalCluster) -> None:
        self._cluster = cluster
        self._relays = {f"worker-{n}": Relay(cluster.url.split(",")) for n in range(2)}
        super().__init__(folder, partitions, seed)
        self.roles["node"] = cluster.nodes
        self.roles["data node"] = cluster.nodes[1:]  # the cluster goes on without one of these
        self.delete_for_good: Callable[[Sequence[str]], None]  # the load's
        self.counts = Counter[str]()

    def settings_of(self, name: str) -> Settings:
        url = self._relays[name].url if name in self._relays else self._cluster.url
        own = {"url": url, "shards": 2, "replicas": 1}
        return super().settings_of(name).overlay(opensearch=own)

    def stop(self) -> None:
        super().stop()
        for relay in self._relays.values():
            relay.close()

    def flowing(self) -> bool:
        """The load waits meanwhile. Under it, settling takes so many batches that a busy machine runs out of time."""
        with self.writing:
            return super().flowing()

    def healthy(self) -> bool:
        return self._whole() and super().healthy()

    def _whole(self) -> bool:
        with self._cluster.connection.client() as client:
            health = client.cluster.health()
        self._last_seen = f"OpenSearch's health was {health}"
        return bool(health["active_shards"] == 2 * health["active_primary_shards"] and health["status"] == "green")

    def kill_sink_mid_bulk(self, worker: Child) -> None:
        """OpenSearch has applied the first half of a request when the worker dies, and never gets the second."""
        bulk = self._hold(worker)
        answered = statuses(bulk.deliver(half := bulk.items // 2))
        agree(len(answered) == half, "OpenSearch did not take the first half of a request")
        applied = sum(status in (200, 201) for status in answered)
        stop_children([worker], timeout=None)
        bulk.answers.put(None)
        self.counts.update(items_applied_before_kill=applied, items_cut_off_by_kill=bulk.items - half)
        worker.start()

    def pause_sink_mid_bulk(self, worker: Child) -> None:
        """A request arrives after the other worker has taken over, and has deleted the reviews in it."""
        bulk = self._hold(worker)
        with self.paused(worker):
            self.delete_for_good(bulk.reviews)
            self.until(self.flowing, "the deletes")
            late = statuses(answer := bulk.deliver())
            agree(len(late) == bulk.items, f"OpenSearch answered a late request with {answer}")
            self.counts.update(late_items=len(late), late_items_refused=late.count(409))
            bulk.answers.put(answer)

    def kill_node_mid_bulk(self, node: Child) -> None:
        """The node is suspended as a request goes in, so it dies with that unanswered. Writes go on without it."""
        bulk = self._hold(self._rng.choice(self.roles["worker"]))
        assert node.process
        node.process.send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor(1) as sender:
            unanswered = wait([request := sender.submit(bulk.deliver)], _STUCK_SECONDS).not_done
            stop_children([node], timeout=None)
            bulk.answers.put(request.result())
        agree(bool(unanswered), "a write was acknowledged while one of its copies was suspended")
        self.counts.update(items_under_way_at_node_kill=bulk.items)
        node.process = None  # or until() would start it
        self.until(self.flowing, "a write with one node down")
        node.start()

    def kill_all_nodes(self, _: Child) -> None:
        stop_children(self._cluster.nodes, timeout=None)
        for node in self._cluster.nodes:
            node.start()
        self.until(self._whole, "both nodes")

    def findings(self) -> dict[str, list[str]]:
        """The indexes whose documents, or their versions, are not the same on both nodes."""
        with self._cluster.connection.client() as client:
            indexes = list(client.indices.get_alias(index="molva-*"))
        self._cluster.connection.refresh(indexes)
        first, second = self._cluster.nodes
        differing = [index for index in indexes if self._versions(index, first) != self._versions(index, second)]
        return {"shard_copy_differences": differing}

    def _versions(self, index: str, node: Child) -> dict[str, int]:
        found, body = dict[str, int](), {"size": _PAGE, "sort": ["_id"], "version": True}
        only = f"_only_nodes:{node.name}"
        while hits := self._cluster.connection.search(index, body, preference=only)["hits"]["hits"]:
            found |= {hit["_id"]: hit["_version"] for hit in hits}
            body["search_after"] = hits[-1]["sort"]
        return found

    def _hold(self, worker: Child) -> HeldBulk:
        (relay := self._relays[worker.name]).hold_next()
        self.until(relay.held.qsize, f"a bulk request of {worker.name}")
        return relay.held.get()


OPENSEARCH_FAULTS: Faults = {
    "kill_sink_mid_bulk": (OpenSearchRig.kill_sink_mid_bulk, "worker"),
    "pause_sink_mid_bulk": (OpenSearchRig.pause_sink_mid_bulk, "worker"),
    "kill_node_mid_bulk": (OpenSearchRig.kill_node_mid_bulk, "data node"),
    "kill_all_nodes": (OpenSearchRig.kill_all_nodes, "node"),
}

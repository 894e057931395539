"""Several brokers on loopback that replicate one another, for trying out failures."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ops.broker.jars import classpath
from ops.broker.local import NEVER_FLUSH, LocalBroker, new_cluster_id, reserve_ports
from ops.settings import UpSettings


def local_cluster(folder: Path, settings: UpSettings, size: int = 3) -> list[LocalBroker]:
    """Brokers that are also the controllers, formatted and not yet started. All but one must be up."""
    classpath(settings)  # fetched once, not by each
    folders, cluster = {node: folder / f"kafka-{node}" for node in range(1, size + 1)}, new_cluster_id()
    shared = {
        "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{reserve_ports(own)[1]}" for n, own in folders.items()),
        "default.replication.factor": str(size),
        "offsets.topic.replication.factor": str(size),
        "offsets.topic.num.partitions": str(size),
        "transaction.state.log.replication.factor": str(size),
        "transaction.state.log.num.partitions": str(size),
        "transaction.state.log.min.isr": str(size - 1),
        "min.insync.replicas": str(size - 1),
        **NEVER_FLUSH,
    }

    def make(node: int) -> LocalBroker:
        broker = LocalBroker(folders[node], settings, shared | {"node.id": str(node)}, cluster)
        broker.child.name = folders[node].name
        return broker

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(make, folders))

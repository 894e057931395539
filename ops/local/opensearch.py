"""OpenSearch nodes on loopback, from an installed distribution, for the tests and the benchmarks.

`python -m ops.local.opensearch make test` runs a command with one node, whose address is in $TEST_OPENSEARCH_URL.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from sinks.opensearch.client import Connection
from sinks.opensearch.settings import OpenSearchSettings
from topics.errors import MolvaError, Unavailable

_UNPRIVILEGED = "nobody"  # OpenSearch refuses to run as root
_START_SECONDS = 240


def installed_home() -> Path | None:
    """$OPENSEARCH_HOME, or the distribution whose `opensearch` is on the PATH."""
    if home := os.environ.get("OPENSEARCH_HOME"):
        return Path(home)
    return Path(program).resolve().parents[1] if (program := shutil.which("opensearch")) else None


class LocalCluster:
    """The first node alone can be the cluster manager, so any other may be killed."""

    def __init__(self, home: Path, folder: Path, size: int, java_options: str) -> None:
        ports = [(free_port(), free_port()) for _ in range(size)]
        self.url = ",".join(f"http://127.0.0.1:{http}" for http, _ in ports)
        self.nodes = [_node(home, folder / f"node-{n}", own, ports[0][1], java_options) for n, own in enumerate(ports)]
        self.connection = Connection(OpenSearchSettings(url=self.url))

    def wait_until_whole(self) -> None:
        """Until every node has joined, and every shard has all its copies."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            with suppress(Unavailable), self.connection.client() as client:
                health = client.cluster.health()
                if health["number_of_nodes"] == len(self.nodes) and health["status"] == "green":
                    return
            ended = [node for node in self.nodes if not node.running]
            if ended or time.monotonic() > deadline:
                raise MolvaError(f"OpenSearch did not start:\n{(ended or self.nodes)[0].last_words()}")
            time.sleep(0.3)


@contextmanager
def local_cluster(size: int = 1, heap_mb: int = 1024, *, brief: bool = False) -> Iterator[LocalCluster]:
    """With `brief`, Java skips its optimising compiler, which takes more CPU than it saves over a few tests."""
    if not (home := installed_home()):
        raise MolvaError("OpenSearch is not installed: put `opensearch` on the PATH, or set OPENSEARCH_HOME.")
    with tempfile.TemporaryDirectory(prefix="molva-opensearch-") as folder:
        Path(folder).chmod(0o755)
        cluster = LocalCluster(
            home, Path(folder), size, f"-Xms{heap_mb}m -Xmx{heap_mb}m{' -XX:TieredStopAtLevel=1' * brief}"
        )
        try:
            for node in cluster.nodes:
                node.start()
            cluster.wait_until_whole()
            yield cluster
        finally:
            stop_children(cluster.nodes, timeout=None)


def _node(home: Path, folder: Path, ports: tuple[int, int], manager_port: int, java_options: str) -> Child:
    """It gets a home of its own with no plugins, since the installed one may be read-only."""
    shutil.copytree(home / "config", folder / "config")
    shutil.copytree(home / "modules", folder / "modules")
    for name in ("bin", "lib", "agent"):
        (folder / name).symlink_to(home / name)
    for name in ("plugins", "logs", "tmp"):
        (folder / name).mkdir()
    settings = {
        "node.name": folder.name,
        "node.roles": "[data, cluster_manager]" if ports[1] == manager_port else "[data]",
        "network.host": "127.0.0.1",
        "http.port": ports[0],
        "transport.port": ports[1],
        "discovery.seed_hosts": f"127.0.0.1:{manager_port}",
        "cluster.initial_cluster_manager_nodes": "node-0",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    (folder / "config" / "opensearch.yml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    user = _UNPRIVILEGED if os.geteuid() == 0 else None
    for path in (folder, *folder.rglob("*")) if user else ():
        if not path.is_symlink():
            shutil.chown(path, _UNPRIVILEGED)
    environment = {
        "OPENSEARCH_HOME": str(folder),
        "OPENSEARCH_PATH_CONF": str(folder / "config"),
        "OPENSEARCH_TMPDIR": str(folder / "tmp"),
        "OPENSEARCH_JAVA_OPTS": java_options,
    }
    # The tarball brings its Java, and conda-forge keeps one in the environment.
    if java := next((path for path in (home / "jdk", home.parent.parent / "lib" / "jvm") if path.is_dir()), None):
        environment["OPENSEARCH_JAVA_HOME"] = str(java)
    return Child(folder.name, [str(folder / "bin" / "opensearch")], environment, folder / "output.log", user=user)


if __name__ == "__main__":
    with local_cluster(brief=True) as started:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TEST_OPENSEARCH_URL": started.url}))

"""A real Prometheus with the project's own configuration, pointed at one process."""

import json
from contextlib import contextmanager

import yaml

from ops.client import Client
from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from tests.support.systems import ROOT

MONITORING = ROOT / "ops" / "monitoring"


@contextmanager
def prometheus(folder, target):
    config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address={address}"]
    child = Child("prometheus", ["prometheus", *flags], log_file=folder / "prometheus.log", folder=folder)
    child.start()
    try:
        yield Client(address)
    finally:
        stop_children([child], timeout=None)


def dashboard_queries():
    boards = [json.loads(path.read_text()) for path in (MONITORING / "grafana" / "dashboards").glob("*.json")]
    targets = (target for board in boards for panel in board["panels"] for target in panel["targets"])
    return {target["expr"].replace("$__rate_interval", "5m") for target in targets}

"""A real Prometheus with the project's own configuration, pointed at local processes."""

import json
import re
from contextlib import contextmanager, suppress

import yaml

from ops.client import Client
from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from tests.support.kafka import eventually_answers
from tests.support.systems import ROOT

MONITORING = ROOT / "ops" / "monitoring"


@contextmanager
def prometheus(folder, *targets):
    config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": list(targets)}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address={address}"]
    child = Child("prometheus", ["prometheus", *flags], log_file=folder / "prometheus.log", folder=folder)
    child.start()
    try:
        yield Client(address)
    finally:
        stop_children([child], timeout=None)


def dashboard_queries(*, opensearch=False):
    """Those that have data only with OpenSearch, or all the others."""
    paths = (MONITORING / "grafana" / "dashboards").glob("*.json")
    boards = [json.loads(path.read_text()) for path in paths if (path.stem == "opensearch") == opensearch]
    targets = (target for board in boards for panel in board["panels"] for target in panel["targets"])
    return {target["expr"].replace("$__rate_interval", "5m") for target in targets}


def check_dashboards_and_alerts(server, *, opensearch=False):
    """Every dashboard query returns data, and every alert reads metrics that exist."""
    empty = dashboard_queries(opensearch=opensearch)
    assert empty

    def all_answer():
        empty.difference_update([q for q in empty if server.get("/api/v1/query", query=q)["data"]["result"]])
        return not empty

    with suppress(AssertionError):
        eventually_answers(all_answer, 90)
    assert not empty
    (group,) = server.get("/api/v1/rules")["data"]["groups"]
    read = {name for rule in group["rules"] for name in re.findall(r"molva_\w+", rule["query"])}
    wanted = {name for name in read if name.startswith("molva_opensearch_") == opensearch}
    assert wanted and wanted <= set(server.get("/api/v1/label/__name__/values")["data"])

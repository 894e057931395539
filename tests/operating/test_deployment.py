"""The compose file, the alert rules and the fault benchmark."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import uuid
from contextlib import closing, contextmanager

import pytest
import yaml
from prometheus_client import REGISTRY

from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from ops.opensearch import delete_indexes
from sinks.opensearch.bulk import BulkWriter, versioned
from sinks.opensearch.client import Connection
from sinks.opensearch.settings import OpenSearchSettings
from tests.support.kafka import eventually
from tests.support.prometheus import MONITORING, check_dashboards_and_alerts, prometheus
from tests.support.systems import ROOT, Api
from topics.errors import Unavailable
from topics.kafka.provision import existing_topics
from topics.settings import KafkaSettings, Settings

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_every_alert_has_a_unit_test_and_a_runbook_entry():
    (group,) = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"]
    tests = yaml.safe_load((MONITORING / "alerts_test.yml").read_text())["tests"]
    fired = {case["alertname"] for test in tests for case in test["alert_rule_test"] if case.get("exp_alerts")}
    headings = re.findall(r"^### (\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    assert {rule["alert"] for rule in group["rules"]} == fired == set(headings)
    assert all(rule["annotations"]["runbook"].endswith(f"#{rule['alert'].lower()}") for rule in group["rules"])


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
@pytest.mark.parametrize("arguments", ["test rules alerts_test.yml", "check config prometheus.yml"])
def test_promtool_passes(arguments):
    assert subprocess.run(["promtool", *arguments.split()], cwd=MONITORING).returncode == 0


def test_writes_that_reach_no_node_count_as_failed():
    def failed():
        return REGISTRY.get_sample_value("molva_opensearch_items_total", {"outcome": "failed"})

    before, connection = failed(), Connection(OpenSearchSettings(url=f"http://127.0.0.1:{free_port()}"))
    with closing(BulkWriter(connection)) as writer, pytest.raises(Unavailable):
        writer.send([versioned("reviews", key, {}, 1) for key in "abc"])
    assert failed() == before + 3


def composed(*flags):
    """The services as Docker Compose resolves them."""
    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]) and not subprocess.run([*compose, "version"], capture_output=True).returncode:
            command = [*compose, *flags, "config", "--format", "json"]
            return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]
    pytest.skip("needs Docker Compose")


def test_docker_compose_accepts_the_file_and_adds_opensearch_only_when_asked():
    plain, profiled = composed(), composed("--env-file", "ops/compose-opensearch.env")
    assert profiled.keys() - plain.keys() == {"opensearch"}
    for services, url in ((plain, ""), (profiled, "http://opensearch:9200")):
        assert [one["environment"]["MOLVA_OPENSEARCH_URL"] for one in services.values() if "build" in one] == [url] * 3


def test_the_image_installs_the_client_that_the_profile_needs():
    (extra,) = re.findall(r"pip install .*'\.\[(\w+)]'", (ROOT / "Dockerfile").read_text())
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert any(requirement.startswith("opensearch-py") for requirement in extras[extra])


def test_every_service_has_a_health_check_and_its_mounts_exist():
    for service in SERVICES.values():
        assert service["healthcheck"]["test"]
        assert all((ROOT / mount.partition(":")[0]).exists() for mount in service["volumes"] if mount[0] == ".")
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))


@contextmanager
def plain_processes(folder, brokers, opensearch=""):
    """Only addresses change: loopback and free ports stand in for the containers' own. Gives those of /metrics."""
    children, checks, addresses, prefix = [], [], {}, f"t{uuid.uuid4().hex[:8]}"
    for name, service in SERVICES.items():
        if "build" in service:
            port = str(free_port())
            own = json.loads(re.sub(r"\b(8080|9464)\b", port, json.dumps(service)))
            here = {"MOLVA_KAFKA_BROKERS": brokers, "MOLVA_KAFKA_PREFIX": prefix, "MOLVA_SERVICE_HOST": "127.0.0.1"}
            here |= {"MOLVA_OPENSEARCH_URL": opensearch, "MOLVA_STORAGE_DATA": name, "PYTHONPATH": str(ROOT)}
            command = [sys.executable, "-m", "ops", *own["command"]]
            children.append(Child(name, command, own["environment"] | here, folder=folder))
            checks.append([sys.executable, *own["healthcheck"]["test"][2:]])
            addresses[name] = f"127.0.0.1:{port}"
    api = Api(f"http://{addresses['serve']}")
    try:
        for child in children:
            child.start()
        eventually(api.ready, 240)
        api.publish("reviews", [{"id": "1", "text": "kumquat"}])
        api.request("POST", "/v1/settle", b"", timeout=240)
        assert api.search("kumquat") == ["1"]
        assert [subprocess.run(check, env={"no_proxy": "*"}).returncode for check in checks] == [0, 0, 0]
        yield addresses.values()
    finally:
        stop_children(children, timeout=None)
        settings = Settings({"kafka": {"brokers": brokers, "prefix": prefix}, "opensearch": {"url": opensearch}})
        delete_indexes(settings, existing_topics(settings.get(KafkaSettings)))


def test_the_compose_commands_and_health_checks_work_as_plain_processes(tmp_path, brokers):
    with plain_processes(tmp_path, brokers) as addresses:
        assert not any("molva_opensearch" in Api(f"http://{address}").get("/metrics") for address in addresses)


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs Prometheus")
@pytest.mark.slow
def test_they_work_with_opensearch_and_feed_its_dashboard_and_alerts(tmp_path, brokers, opensearch):
    with plain_processes(tmp_path, brokers, opensearch) as addresses, prometheus(tmp_path, *addresses) as server:
        check_dashboards_and_alerts(server, opensearch=True)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_health_check_of_opensearch_passes_on_a_real_node(opensearch):
    check = [
        part.replace("http://127.0.0.1:9200", opensearch) for part in SERVICES["opensearch"]["healthcheck"]["test"]
    ]
    output = subprocess.check_output([shutil.which(check[1]), *check[2:]], env={"no_proxy": "*"})
    assert json.loads(output)["status"] in ("yellow", "green")


@pytest.mark.kafka
@pytest.mark.timeout(900)
@pytest.mark.slow
def test_a_short_run_of_faults_loses_and_doubles_nothing():
    # This seed begins with the faults that no other test has: a broker's death, a pause and a full disk.
    command = [sys.executable, "-m", "ops", "bench", "faults", "--quick", "--size", "3", "--seed", "230"]
    figures = json.loads(subprocess.check_output(command, cwd=ROOT))
    assert (figures["faults"], figures["lost"], figures["doubled"], figures["verify_differences"]) == (3, 0, 0, 0)
    assert figures["acknowledged_events"] > 0

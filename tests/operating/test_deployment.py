"""The compose file, the alert rules and the fault benchmark."""

import json
import re
import shutil
import subprocess
import sys
import uuid

import pytest
import yaml

from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from tests.support.kafka import eventually
from tests.support.prometheus import MONITORING
from tests.support.systems import ROOT, Api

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


def test_docker_compose_accepts_the_file():
    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]) and not subprocess.run([*compose, "version"], capture_output=True).returncode:
            assert subprocess.run([*compose, "config", "--quiet"], cwd=ROOT).returncode == 0
            return
    pytest.skip("needs Docker Compose")


def test_every_service_has_a_health_check_and_its_mounts_exist():
    for service in SERVICES.values():
        assert service["healthcheck"]["test"]
        assert all((ROOT / mount.partition(":")[0]).exists() for mount in service["volumes"] if mount[0] == ".")
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))


def test_the_compose_commands_and_health_checks_work_as_plain_processes(tmp_path, brokers):
    """Only addresses change: loopback and free ports stand in for the containers' own."""
    children, checks, prefix = [], [], f"t{uuid.uuid4().hex[:8]}"
    for name, service in SERVICES.items():
        if "build" in service:
            port = str(free_port())
            own = json.loads(re.sub(r"\b(8080|9464)\b", port, json.dumps(service)))
            here = {"MOLVA_KAFKA_BROKERS": brokers, "MOLVA_KAFKA_PREFIX": prefix, "MOLVA_SERVICE_HOST": "127.0.0.1"}
            environment = own["environment"] | here | {"MOLVA_STORAGE_DATA": name, "PYTHONPATH": str(ROOT)}
            children.append(Child(name, [sys.executable, "-m", "ops", *own["command"]], environment, folder=tmp_path))
            checks.append([sys.executable, *own["healthcheck"]["test"][2:]])
            if name == "serve":
                api = Api(f"http://127.0.0.1:{port}")
    try:
        for child in children:
            child.start()
        eventually(api.ready, 240)
        api.publish("reviews", [{"id": "1", "text": "kumquat"}])
        api.request("POST", "/v1/settle", b"", timeout=240)
        assert api.search("kumquat") == ["1"]
        assert [subprocess.run(check, env={"no_proxy": "*"}).returncode for check in checks] == [0, 0, 0]
    finally:
        stop_children(children, timeout=None)


@pytest.mark.kafka
@pytest.mark.timeout(900)
def test_a_short_run_of_faults_loses_and_doubles_nothing():
    # This seed begins with the faults that no other test has: a broker's death, a pause and a full disk.
    command = [sys.executable, "-m", "ops", "bench", "faults", "--quick", "--size", "3", "--seed", "230"]
    figures = json.loads(subprocess.check_output(command, cwd=ROOT))
    assert (figures["faults"], figures["lost"], figures["doubled"], figures["verify_differences"]) == (3, 0, 0, 0)
    assert figures["acknowledged_events"] > 0

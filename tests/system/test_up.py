"""`molva demo`, as a user runs it."""

import json
import shutil
import subprocess
import sys
import urllib.parse
from types import SimpleNamespace

import psutil
import pytest

from ops.cli import run
from ops.local.claims import free_port, listen
from ops.sample import REQUESTS
from tests.support.kafka import eventually
from tests.support.prometheus import check_dashboards_and_alerts, prometheus
from tests.support.systems import ROOT, Api


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("demo"), free_port()
    command = [sys.executable, "-m", "ops", "demo", "--data", str(folder / "data"), "--port", str(port)]
    with (folder / "log").open("w") as output:
        process = subprocess.Popen(command, stdout=output, cwd=ROOT)
    try:
        eventually(lambda: "Ctrl-C" in (folder / "log").read_text() or process.poll() is not None, 300)
        yield SimpleNamespace(process=process, data=folder / "data", api=Api(f"http://127.0.0.1:{port}"))
    finally:
        process.kill()
        process.wait()


@pytest.mark.kafka
def test_the_demo_answers(demo, capsys):
    assert all(demo.api.get(urllib.parse.quote(path, safe="/?=&")) for path in REQUESTS.values())
    assert [demo.api.find("reviews", f"copycat:{n}")["status"] for n in range(1, 5)] == ["duplicate"] * 4
    assert demo.api.find("objects", "registry:7001")["members"] == ["maps:101", "registry:7001", "walks:31"]
    assert 'molva_events_in_total{stage="records"}' in demo.api.get("/metrics")

    assert run(["up", "--data", str(demo.data), "--port", "0"]) == 2
    assert "Another `molva up` is using" in capsys.readouterr().err


@pytest.mark.kafka
@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs Prometheus")
def test_every_dashboard_query_returns_data_and_every_alert_reads_real_metrics(demo, tmp_path):
    api = demo.api
    wrapper = {"url": "http://wrapped.test/*", "review": "li", "fields": {"text": "p"}}
    api.request("PUT", "/v1/wrappers/wrapped", wrapper)
    api.publish("pages", [{"url": "http://wrapped.test/1", "html": "<ul><li><p>Fine quinces</p></li></ul>"}])
    api.search("quinces")
    with prometheus(tmp_path, api.url.removeprefix("http://")) as server:
        check_dashboards_and_alerts(server)


@pytest.mark.kafka
def test_the_demo_revives_a_child_and_leaves_no_process(demo):
    psutil.Process(json.loads((demo.data / "pids.json").read_text())["worker-0"][0]).kill()
    demo.api.publish("reviews", [{"id": "later", "text": "kumquat"}])
    demo.api.settle()
    assert demo.api.search("kumquat") == ["later"]

    family = psutil.Process(demo.process.pid).children(recursive=True)
    demo.process.terminate()
    assert demo.process.wait(90) == 0
    assert family
    assert not [process for process in family if process.is_running()]


def test_a_taken_port_gives_one_sentence(tmp_path, capsys):
    with listen("127.0.0.1", 0) as taken:
        assert run(["up", "--data", str(tmp_path), "--port", str(taken.getsockname()[1])]) == 2
    assert "address already in use" in capsys.readouterr().err


def test_an_absent_service_gives_one_sentence(capsys):
    assert run(["export", "reviews", "--url", f"http://127.0.0.1:{free_port()}"]) == 2
    assert "is `molva up` running" in capsys.readouterr().err

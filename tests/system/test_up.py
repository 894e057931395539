"""`molva demo`, as a user runs it."""

import json
import subprocess
import sys
import urllib.parse

import psutil
import pytest

from ops.claims import free_port, listen
from ops.cli import run
from ops.sample import REQUESTS
from tests.support.kafka import eventually
from tests.support.systems import ROOT, Api


@pytest.mark.kafka
def test_the_demo_answers_revives_a_child_and_leaves_no_process(tmp_path, capsys):
    port, data, log = free_port(), tmp_path / "data", tmp_path / "log"
    command = [sys.executable, "-m", "ops", "demo", "--data", str(data), "--port", str(port)]
    with log.open("w") as output:
        demo = subprocess.Popen(command, stdout=output, cwd=ROOT)
    try:
        eventually(lambda: "Ctrl-C" in log.read_text() or demo.poll() is not None, 300)
        api = Api(f"http://127.0.0.1:{port}")
        assert all(api.get(urllib.parse.quote(path, safe="/?=&")) for path in REQUESTS.values())
        assert [api.find("reviews", f"copycat:{n}")["status"] for n in range(1, 5)] == ["duplicate"] * 4
        assert api.find("objects", "registry:7001")["members"] == ["maps:101", "registry:7001"]
        assert 'molva_events_in_total{stage="normalize"}' in api.get("/metrics")
        eventually(lambda: 'molva_lag_messages{stage="dedup"}' in api.get("/metrics"))

        assert run(["up", "--data", str(data), "--port", "0"]) == 2
        assert "Another `molva up` is using" in capsys.readouterr().err

        psutil.Process(json.loads((data / "pids.json").read_text())["worker-0"][0]).kill()
        api.publish("reviews", [{"id": "later", "text": "kumquat"}])
        api.settle()
        assert api.search("kumquat") == ["later"]

        family = psutil.Process(demo.pid).children(recursive=True)
        demo.terminate()
        assert demo.wait(90) == 0
        assert family
        assert not [process for process in family if process.is_running()]
    finally:
        demo.kill()


def test_a_taken_port_gives_one_sentence(tmp_path, capsys):
    with listen("127.0.0.1", 0) as taken:
        assert run(["up", "--data", str(tmp_path), "--port", str(taken.getsockname()[1])]) == 2
    assert "address already in use" in capsys.readouterr().err


def test_an_absent_service_gives_one_sentence(capsys):
    assert run(["export", "reviews", "--url", f"http://127.0.0.1:{free_port()}"]) == 2
    assert "is `molva up` running" in capsys.readouterr().err

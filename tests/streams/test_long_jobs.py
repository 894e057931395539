"""Ranks and clustering runs on Kafka: computed once, in a process of their own, whatever dies."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from ops.client import ServiceError
from ops.local.claims import free_port
from tests.support.kafka import eventually
from tests.support.systems import Api, KafkaSystem
from topics.kafka.publisher import Publisher
from topics.settings import KafkaSettings
from topics.topic import Message

BAKERY = {"name": "Lantern Bakery", "address": "12 Quarry St", "city": "Portland", "country": "US"}


def job_process(system, job):
    """The running process of a job, and the name of the role that started it."""
    for name, child in system.children.items():
        with suppress(psutil.Error):
            for process in psutil.Process(child.process.pid).children():
                if process.cmdline()[-2:] == ["ops.job", job]:
                    return name, process
    return None


def kill_job(system, job):
    process = eventually(lambda: job_process(system, job))[1]
    process.kill()
    eventually(lambda: not process.is_running())


def owners(system):
    return {job["name"]: [owner["name"] for owner in job["owners"]] for job in system.get("/v1/status")["jobs"]}


@pytest.mark.slow
def test_two_workers_compute_once_for_two_replicas_and_outlast_a_crash(tmp_path, brokers):
    def generation(replica):
        return replica.ready() and replica.get("/v1/sites")["generation"]

    with KafkaSystem(tmp_path, brokers, 2, workers=2, rank={"interval_seconds": 1, "busy_share": 1}) as system:
        system.start("replica", "serve", service={"port": (port := free_port())})
        replica = Api(f"http://127.0.0.1:{port}")
        system.publish("objects", [{"id": "a", **BAKERY}, {"id": "b", **BAKERY}])
        eventually(replica.ready)
        system.settle()
        assert system.read_topic("rank-requests") == []

        system.publish("links", [{"source": "a.test", "links": ["b.test"]}])
        kill_job(system, "rank")
        eventually(lambda: generation(system) and generation(replica))
        assert system.request("POST", "/v1/ranks", b"") == replica.request("POST", "/v1/ranks", b"")
        assert system.get("/v1/sites") == replica.get("/v1/sites")
        assert [message.key() for message in system.read_topic("ranks")].count(b"current") == 1

        key = replica.request("POST", "/v1/clustering-runs", {})["id"]
        worker, process = eventually(lambda: job_process(system, "clustering"))
        system.kill(worker)
        system.kill("replica")
        eventually(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)
        eventually(lambda: (system.find("clustering-runs", key) or {}).get("status") == "done")
        done = system.get(f"/v1/clustering-runs/{key}")
        assert (done["counts"]["records"], system.get("/v1/rule-sets")["active"]) == (2, done["result"])

        system.publish("links", [{"source": "b.test", "links": ["c.test"]}])
        ranks = system.request("POST", "/v1/ranks", b"")
        assert (ranks["generation"], ranks["sites"]) == (2, 3)
        (survivor,) = {"worker-0", "worker-1"} - {worker}
        assert owners(system) == {"rank": [survivor], "clustering": [survivor]}


@pytest.mark.slow
def test_a_job_that_keeps_dying_is_given_up_and_reported_until_one_succeeds(tmp_path, brokers):
    with KafkaSystem(tmp_path, brokers, 1, rank={"interval_seconds": 0}) as system, ThreadPoolExecutor() as pool:
        system.send_raw("rank-requests", b"not a request")
        eventually(lambda: job_process(system, "rank"))
        eventually(lambda: not job_process(system, "rank"))
        ranking = pool.submit(system.request, "POST", "/v1/ranks", b"")
        for _ in range(3):
            kill_job(system, "rank")
        with pytest.raises(ServiceError, match="killed by signal 9"):
            ranking.result()
        assert "failed 3 times" in system.get("/v1/status")["jobs"][0]["problem"]
        assert system.request("POST", "/v1/ranks", b"")["generation"] == 1
        assert system.get("/v1/status")["jobs"][0]["problem"] is None


def test_lost_ranks_come_back_even_with_no_timer(tmp_path, brokers):
    with KafkaSystem(tmp_path, brokers, 1, rank={"interval_seconds": 0}) as system:
        system.publish("links", [{"source": "a.test", "links": ["b.test"]}])
        Publisher(system.settings.get(KafkaSettings)).send([Message("page-signals", 0, b"http://b.test/", None)])
        system.kill("serve")
        system.start("serve", "serve")
        assert len(eventually(lambda: system.ready() and system.get("/v1/sites")["sites"])) == 2

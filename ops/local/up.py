"""The whole system on one machine."""

import json
import logging
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from prometheus_client import multiprocess

from ops.broker.local import LocalBroker, has_cluster
from ops.client import Client
from ops.local.claims import listen, lock_directory
from ops.local.supervisor import GO_FILE, Child, Supervisor
from ops.logs import start_logging
from ops.opensearch import check_opensearch
from ops.recovery.stores import refuse_empty_cluster, refuse_without_broker
from ops.settings import HANDOVER, UpSettings
from processors.state.settings import StorageSettings
from sinks.api.access import Gate
from sinks.api.settings import ServiceSettings
from topics.errors import MolvaError
from topics.kafka.provision import ensure_topics
from topics.settings import KafkaSettings, Settings

log = logging.getLogger(__name__)

_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_NICENESS = 5  # of all but the query service: what has to wait only gets a larger batch, which is cheaper


def up(settings: Settings, when_ready: Callable[[Client], None] | None = None, *, then_stop: bool = False) -> None:
    """Run until SIGTERM or SIGINT, or with `then_stop` until `when_ready` returns."""
    data, service = Path(settings.get(StorageSettings).data).resolve(), settings.get(ServiceSettings)
    Gate(settings)  # refuses an unsafe address before anything starts
    check_opensearch(settings)
    with lock_directory(data, "up"):
        start_logging("up", settings)
        handlers = {number: signal.signal(number, _interrupt) for number in _STOPS}
        supervisor = Supervisor(data / "pids.json")
        try:
            with listen(service.host, service.port) as probe:
                port, broker, go = probe.getsockname()[1], None, data / "go"
                if not settings.get(KafkaSettings).brokers:
                    if not has_cluster(data / "kafka"):
                        refuse_without_broker(data)
                    broker = LocalBroker(data / "kafka", settings.get(UpSettings))
                    broker.child.niceness = _NICENESS
                    supervisor.start(broker.child)
                    settings = settings.overlay(kafka={"brokers": broker.address})
                go.unlink(missing_ok=True)
                supervisor.start(*_roles(settings.overlay(service={"port": port}), data, go))
                if broker:
                    broker.wait_until_ready()
            refuse_empty_cluster(data, settings.get(KafkaSettings))
            ensure_topics(settings.get(KafkaSettings))
            go.touch()
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(service.host, service.host)
            client = Client(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
            _watch(supervisor, lambda: _announce(client, settings, when_ready), data, then_stop)
        except KeyboardInterrupt:
            log.info("Stopping")
        finally:
            for number in _STOPS:
                signal.signal(number, signal.SIG_IGN)
            supervisor.stop()
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def _roles(settings: Settings, data: Path, go: Path) -> list[Child]:
    metrics = data / "metrics"  # shared by the children, so that one /metrics covers them all
    shutil.rmtree(metrics, ignore_errors=True)
    metrics.mkdir()

    def child(name: str, role: str) -> Child:
        own = settings.overlay(storage={"data": str(data / name)}, worker={"member": name, "metrics_port": 0})
        environment = {HANDOVER: json.dumps(own.values), "PROMETHEUS_MULTIPROC_DIR": str(metrics), GO_FILE: str(go)}
        return Child(
            name, [sys.executable, "-P", "-m", "ops", role], environment, niceness=0 if role == "serve" else _NICENESS
        )

    workers = [child(f"worker-{n}", "worker") for n in range(settings.get(UpSettings).workers)]
    return [*workers, child("serve", "serve")]


def _watch(supervisor: Supervisor, announce: Callable[[], None], data: Path, then_stop: bool) -> None:
    announced: Future[None] = Future()

    def in_background() -> None:
        try:
            announce()
            announced.set_result(None)
        except Exception as error:
            announced.set_exception(error)

    threading.Thread(target=in_background, daemon=True).start()
    while not threading.Event().wait(0.5):
        for pid in supervisor.revive():
            multiprocess.mark_process_dead(pid, str(data / "metrics"))  # type: ignore[no-untyped-call]
        if announced.done():
            announced.result()
            if then_stop:
                return


def _announce(client: Client, settings: Settings, when_ready: Callable[[Client], None] | None) -> None:
    while True:
        try:
            client.get("/readyz")
            break
        except MolvaError:
            threading.Event().wait(0.2)
    print(f"Molva is ready at {client.url}, with Kafka at {settings.get(KafkaSettings).brokers}", flush=True)
    if when_ready:
        when_ready(client)

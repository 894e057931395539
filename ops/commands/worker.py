"""Run the stages, as one worker of a cluster.

examples:
  molva worker --brokers kafka1:9092,kafka2:9092 --data /var/lib/molva --metrics-port 9464
  molva worker --stages extract,dedup
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_allow_private, add_settings


def configure(parser: ArgumentParser) -> None:
    add_settings(parser)
    add_allow_private(parser)
    parser.add_argument(
        "--stages", dest="worker.stages", metavar="LIST", type=lambda s: s.split(","), help="only these"
    )
    parser.add_argument("--metrics-port", dest="worker.metrics_port", metavar="N", type=int, help="serve /metrics here")


def run(args: Namespace) -> None:
    from pathlib import Path

    from prometheus_client import start_http_server

    from ops.local.claims import listen, lock_directory
    from ops.local.supervisor import wait_for_go
    from ops.logs import start_logging
    from ops.recovery.stores import refuse_empty_cluster
    from ops.settings import load_settings
    from processors.state.settings import StorageSettings
    from sinks.api.settings import ServiceSettings
    from streams.app import run_role
    from streams.settings import WorkerSettings
    from streams.worker import load_stages, run_worker
    from topics.settings import KafkaSettings

    settings = load_settings(args)
    worker, host = settings.get(WorkerSettings), settings.get(ServiceSettings).host
    with lock_directory(data := Path(settings.get(StorageSettings).data), "worker"):
        start_logging(worker.member or "worker", settings)
        if worker.metrics_port:
            listen(host, worker.metrics_port, "--metrics-port").close()
            start_http_server(worker.metrics_port, host)
        load_stages(settings)
        wait_for_go()
        refuse_empty_cluster(data, settings.get(KafkaSettings))
        run_role(run_worker(settings))

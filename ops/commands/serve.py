"""Run the query service, as one replica of a cluster.

examples:
  molva serve --brokers kafka1:9092,kafka2:9092 --data /var/lib/molva --port 8080
  molva serve --brokers kafka1:9092 --data /var/lib/molva --checkpoint http://replica-1:8080
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_listener, add_settings


def configure(parser: ArgumentParser) -> None:
    add_settings(parser)
    add_listener(parser)
    parser.add_argument(
        "--checkpoint",
        dest="service.checkpoint",
        metavar="SOURCE",
        help="fill an empty data directory from another replica's URL, or from a file that GET /v1/checkpoint gave",
    )


def run(args: Namespace) -> None:
    from pathlib import Path

    from ops.local.claims import listen, lock_directory
    from ops.local.supervisor import wait_for_go
    from ops.logs import start_logging
    from ops.opensearch import check_opensearch
    from ops.recovery.replica import start_from
    from ops.recovery.stores import refuse_empty_cluster
    from ops.settings import load_settings
    from processors.state.settings import StorageSettings
    from sinks.api.access import Gate
    from sinks.api.settings import ServiceSettings
    from streams.app import run_role
    from streams.serve import load_sinks, run_service
    from topics.settings import KafkaSettings

    settings = load_settings(args)
    service, data = settings.get(ServiceSettings), Path(settings.get(StorageSettings).data)
    Gate(settings)  # refuses an unsafe address before anything starts
    check_opensearch(settings)
    with lock_directory(data, "serve"):
        start_logging("serve", settings)
        load_sinks()
        wait_for_go()
        refuse_empty_cluster(data, settings.get(KafkaSettings))
        if service.checkpoint:
            start_from(service.checkpoint, data / "sinks")
        with listen(service.host, service.port) as port:
            run_role(run_service(settings, port))

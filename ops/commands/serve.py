"""Run the query service, as one replica of a cluster.

examples:
  molva serve --brokers kafka1:9092,kafka2:9092 --data /var/lib/molva --port 8080
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_listener, add_settings


def configure(parser: ArgumentParser) -> None:
    add_settings(parser)
    add_listener(parser)


def run(args: Namespace) -> None:
    import asyncio
    from pathlib import Path

    from ops.claims import listen, lock_directory
    from ops.logs import start_logging
    from ops.settings import load_settings
    from sinks.api.settings import ServiceSettings
    from sinks.settings import StorageSettings
    from streams.serve import run_service

    settings = load_settings(args)
    service = settings.get(ServiceSettings)
    with lock_directory(Path(settings.get(StorageSettings).data), "serve"), listen(service.host, service.port) as port:
        start_logging("serve", settings)
        asyncio.run(run_service(settings, port))

"""The serve role: the sinks, and the query service that reads them."""

import shutil
import socket
from pathlib import Path

from processors.discovery import modules
from processors.state.settings import StorageSettings
from sinks.api.server import Server, all_routes
from sinks.api.service import Service
from streams.app import App
from streams.gateway import KafkaGateway
from topics import retired
from topics.kafka.provision import ensure_topics
from topics.settings import KafkaSettings, Settings


def load_sinks() -> None:
    """Do the slow imports, which need no broker. The routes bring their sinks along."""
    all_routes()
    modules("streams.jobs")


async def run_service(settings: Settings, listener: socket.socket) -> None:
    gateway = KafkaGateway(settings, ensure_topics(settings.get(KafkaSettings)))
    for name in retired.SINKS:  # no erasure would reach their texts
        shutil.rmtree(Path(settings.get(StorageSettings).data, "sinks", name), ignore_errors=True)
    service = Service(settings, gateway, {name: loop.sink for name, loop in gateway.loops.items()}, gateway.monitor)
    app = App("molva-serve")
    for loop in gateway.loops.values():
        app.host(loop)
    app.install_jobs("serve", service, gateway)
    await gateway.monitor.measure()  # before new writes can cover up a truncated log
    server = Server(service)
    await server.start(listener)
    try:
        await app.run_until_stopped()
    finally:
        gateway.close()
        await server.stop()

"""The serve role: the sinks, and the query service that reads them."""

import asyncio
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processors.discovery import modules
from processors.state.settings import StorageSettings
from sinks.api.server import Server, all_routes
from sinks.api.service import Service
from sinks.opensearch.settings import OpenSearchSettings
from streams.app import App
from streams.gateway import KafkaGateway
from topics import retired
from topics.kafka.progress import Progress
from topics.kafka.provision import ensure_topics
from topics.settings import KafkaSettings, Settings

_WAITING_THREADS = 32  # for reads, which with OpenSearch mostly wait for the network


def load_sinks() -> None:
    """Do the slow imports, which need no broker. The routes bring their sinks along."""
    all_routes()
    modules("streams.jobs")


async def run_service(settings: Settings, listener: socket.socket) -> None:
    kafka, app = settings.get(KafkaSettings), App("molva-serve")
    topic_ids, progress, opensearch = ensure_topics(kafka), Progress(kafka, timeout=3), None
    if settings.get(OpenSearchSettings).url:
        from streams.opensearch.serving import OpenSearchServing  # its client is an optional extra

        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_WAITING_THREADS))
        await (opensearch := OpenSearchServing(settings, topic_ids, progress)).start(app)
    gateway = KafkaGateway(settings, topic_ids, progress, opensearch.followers if opensearch else {})
    for name in retired.SINKS:  # no erasure would reach their texts
        shutil.rmtree(Path(settings.get(StorageSettings).data, "sinks", name), ignore_errors=True)
    sinks = {name: loop.sink for name, loop in gateway.loops.items()}
    service = Service(settings, gateway, sinks, gateway.monitor, opensearch.backend if opensearch else None)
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

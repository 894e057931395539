"""The worker role: the stages, the OpenSearch sinks, and starting the long jobs."""

import importlib
from functools import cache, partial

from processors.discovery import modules
from sinks.opensearch.settings import OpenSearchSettings
from streams.app import App
from streams.fetcher.fetcher import Fetcher
from streams.long_jobs.owner import JobOwner
from streams.runtime.stage_loop import StageLoop
from streams.settings import WorkerSettings
from topics.errors import MolvaError
from topics.graph import JOBS, STAGES, Node
from topics.kafka.provision import ensure_topics
from topics.kafka.publisher import Publisher
from topics.settings import KafkaSettings, Settings

OPENSEARCH = "opensearch"
"""The name of the OpenSearch sinks among `worker.stages`."""


def load_stages(settings: Settings) -> list[Node]:
    """This worker's stages. Their slow imports are done here, before any partition waits for them."""
    chosen, names = settings.get(WorkerSettings).stages, [node.name for node in STAGES]
    known = [*names, OPENSEARCH] if settings.get(OpenSearchSettings).url else names
    if unknown := [name for name in chosen if name not in known]:
        raise MolvaError(f"There is no stage {unknown[0]!r}; the stages are {', '.join(known)}.")
    for name in chosen or known:
        importlib.import_module("streams.opensearch.sink_loop" if name == OPENSEARCH else f"streams.stages.{name}")
    modules("streams.jobs")
    return [node for node in STAGES if node.name in chosen or not chosen]


async def run_worker(settings: Settings) -> None:
    nodes, topic_ids = load_stages(settings), ensure_topics(settings.get(KafkaSettings))
    publisher = cache(partial(Publisher, settings.get(KafkaSettings)))  # a worker that never crawls needs none
    app, fetcher = App("molva-worker"), Fetcher(settings, lambda messages: publisher().send(messages))
    for node in nodes:
        app.host(StageLoop(node, settings, topic_ids, fetcher))
    for job in JOBS:
        if any(node.name == job.stage for node in nodes):
            app.host(JobOwner(job, settings))
    if settings.get(OpenSearchSettings).url and OPENSEARCH in (settings.get(WorkerSettings).stages or [OPENSEARCH]):
        from streams.opensearch.sink_loop import sink_loops  # its client is an optional extra

        for loop in sink_loops(settings, topic_ids, lambda messages: publisher().send(messages)):
            app.host(loop)
    app.install_jobs("worker", settings)
    await app.run_until_stopped()

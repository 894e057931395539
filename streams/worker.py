"""The worker role: the stages, and starting the long jobs."""

import importlib
from functools import cache, partial

from processors.discovery import modules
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


def load_stages(settings: Settings) -> list[Node]:
    """This worker's stages. Their slow imports are done here, before any partition waits for them."""
    chosen, names = settings.get(WorkerSettings).stages, [node.name for node in STAGES]
    if unknown := [name for name in chosen if name not in names]:
        raise MolvaError(f"There is no stage {unknown[0]!r}; the stages are {', '.join(names)}.")
    for name in chosen or names:
        importlib.import_module(f"streams.stages.{name}")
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
    app.install_jobs("worker", settings)
    await app.run_until_stopped()

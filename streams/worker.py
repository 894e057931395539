"""The worker role: the stages."""

from streams.app import App
from streams.settings import WorkerSettings
from streams.stage_feed import StageFeed
from topics.errors import MolvaError
from topics.graph import STAGES
from topics.provision import ensure_topics
from topics.settings import KafkaSettings, Settings


async def run_worker(settings: Settings) -> None:
    chosen, names = settings.get(WorkerSettings).stages, [node.name for node in STAGES]
    if unknown := [name for name in chosen if name not in names]:
        raise MolvaError(f"There is no stage {unknown[0]!r}; the stages are {', '.join(names)}.")
    topic_ids = ensure_topics(settings.get(KafkaSettings))
    app = App("molva-worker")
    for node in STAGES:
        if node.name in chosen or not chosen:
            app.host(StageFeed(node, settings, topic_ids))
    app.install_jobs("worker", settings)
    await app.run_until_stopped()

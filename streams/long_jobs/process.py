"""Carrying out one request of a long job on Kafka, in the process that the job's owner started for it."""

import asyncio
import logging
import shutil
from contextlib import closing

from sinks.job import JOB_STORAGE, Flow, run_job
from streams.runtime.reader import Reader
from streams.runtime.sink_loop import SinkLoop
from topics.errors import Refused, Unavailable
from topics.graph import Job
from topics.kafka.progress import Progress
from topics.kafka.provision import existing_topics
from topics.kafka.publisher import Publisher
from topics.kafka.settling import Settler, reached
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

log = logging.getLogger(__name__)


def carry_out(job: Job, value: bytes, settings: Settings) -> None:
    try:
        (request,) = job.requests.decode(Message(job.requests.name, 0, None, value))
    except Refused as refusal:
        log.warning("Skipping a request: %s", refusal.detail)
        return
    settings = settings.overlay(storage={"memory_mb": JOB_STORAGE.memory_mb})
    kafka = settings.get(KafkaSettings)
    publisher = Publisher(kafka, timeout=120)
    loop = SinkLoop(job, settings, existing_topics(kafka), publisher)

    def catch_up() -> None:
        with closing(Reader(kafka)) as reader:
            ends = {tp: span.stop for tp, span in reader.spans(topic.name for topic in job.reads).items()}
        while not reached(loop.positions, ends):
            if batch := loop.poll():
                loop.run(batch)
            if loop.problem:
                raise Unavailable(loop.problem)

    def settle() -> None:
        with closing(Progress(kafka)) as progress:
            asyncio.run(Settler(progress).settle_all())
        catch_up()

    run_job(job.name, loop.sink, request, Flow(publisher.send, catch_up, settle))
    loop.close()
    if not job.keeps_store:
        shutil.rmtree(loop.sink.store.path)

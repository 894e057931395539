"""Giving a worker its fetcher."""

from collections.abc import Sequence
from functools import cache

from streams.app import App
from streams.fetcher.fetcher import Fetcher
from topics.kafka.publisher import Publisher
from topics.settings import KafkaSettings, Settings
from topics.topic import Message

ROLE = "worker"


def install(app: App, settings: Settings) -> None:
    @cache
    def publisher() -> Publisher:  # a worker that never crawls needs none
        return Publisher(settings.get(KafkaSettings))

    def send(messages: Sequence[Message]) -> None:
        publisher().send(messages)

    Fetcher(settings, send)  # the crawl stage finds it by the settings

"""Finding the Kafka cluster that a tool should work on."""

from argparse import Namespace

from ops.client import Client
from ops.settings import load_settings
from topics.kafka.provision import partition_count
from topics.settings import KafkaSettings, Settings


def find_kafka(args: Namespace) -> Settings:
    """The settings, with the query service's brokers and prefix if they name no brokers.

    The partition count is that of the topics, if they exist.
    """
    settings = load_settings(args)
    if not settings.get(KafkaSettings).brokers:
        served = Client(args.url).get("/v1/status")["kafka"]
        prefix = settings.values.get("kafka", {}).get("prefix", served["prefix"])
        settings = settings.overlay(kafka={"brokers": served["brokers"], "prefix": prefix})
    return settings.overlay(kafka={"partitions": partition_count(settings.get(KafkaSettings))})

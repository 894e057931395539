import threading
import time
from contextlib import suppress

import pytest
from confluent_kafka import KafkaError, KafkaException

from streams.runtime import calls
from topics.errors import Unavailable
from topics.kafka import clients
from topics.kafka.provision import ensure_topics
from topics.settings import KafkaSettings


def test_a_call_that_does_not_return_is_a_failure_of_kafka_and_no_commit_follows_it(monkeypatch):
    monkeypatch.setattr(calls, "TIMEOUT", 0)
    monkeypatch.setattr(calls, "_GRACE", 0.01)
    released, made = threading.Event(), []
    running = calls.Calls(released.wait, lambda: made.append("commit"))
    with pytest.raises(Unavailable, match="did not return"):
        running.finish()
    released.set()
    running._outcome.result(60)
    assert made == []


@pytest.mark.parametrize(("retriable", "expected"), [(True, ["offsets"] * 3 + ["commit"]), (False, ["offsets"])])
def test_only_a_retriable_failure_is_tried_again(retriable, expected):
    made = []

    def offsets():
        made.append("offsets")
        if len(made) < 3:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, retriable=retriable))

    running = calls.Calls(offsets, lambda: made.append("commit"))
    if retriable:
        running.finish()
    else:
        with pytest.raises(KafkaException):
            running.finish()
    assert made == expected


def test_a_fenced_producer_with_reports_waiting_fails_as_kafka_and_not_as_python(brokers):
    kafka = KafkaSettings(brokers=brokers, prefix="fenced", partitions=1)
    ensure_topics(kafka)
    old, new = (clients.producer(kafka, {"transactional.id": "fenced.test"}) for _ in range(2))
    old.init_transactions(60)
    old.begin_transaction()
    old.produce("fenced.votes", b"")
    old.flush(60)
    new.init_transactions(60)
    with suppress(KafkaException):  # it refuses further messages once it has learnt that it is fenced
        for _ in range(600):
            old.produce("fenced.votes", b"", on_delivery=lambda error, _: error.str())
            time.sleep(0.1)
    with pytest.raises(KafkaException, match="fenced"):
        calls.Calls(lambda: old.flush(10)).finish()

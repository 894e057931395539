import threading

import pytest
from confluent_kafka import KafkaError, KafkaException

from streams import calls
from topics.errors import Unavailable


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

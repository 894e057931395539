import threading

import pytest

from streams import transaction
from topics.errors import Unavailable


def test_a_client_call_that_never_returns_counts_as_a_failure_of_kafka(monkeypatch):
    monkeypatch.setattr(transaction, "_TIMEOUT", 0)
    monkeypatch.setattr(transaction, "_GRACE", 0.01)
    released = threading.Event()
    with pytest.raises(Unavailable, match="did not return"):
        transaction._retry(released.wait)
    released.set()

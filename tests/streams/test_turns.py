import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from streams.runtime import turns
from topics.topic import Message

LARGE = [Message("documents", 0, None, bytes(2**20))] * 100


def run(turn, messages):
    with turn(messages):
        return threading.current_thread().name


def test_a_large_batch_waits_for_its_turn_and_a_small_one_goes_ahead(monkeypatch):
    monkeypatch.setattr(turns, "_STUCK_SECONDS", 600)
    turn = turns.Turns()
    with ThreadPoolExecutor(2) as pool:
        with turn([]):
            large, small = pool.submit(run, turn, LARGE), pool.submit(run, turn, [])
            assert small.result(60)
            assert not wait([large], 0.1).done
        assert large.result(60)


def test_nothing_waits_for_a_batch_that_is_stuck(monkeypatch):
    monkeypatch.setattr(turns, "_STUCK_SECONDS", 0)
    turn = turns.Turns()
    with ThreadPoolExecutor(1) as pool, turn([]):
        assert pool.submit(run, turn, LARGE).result(60)


def test_a_batch_that_fails_gives_up_its_turn(monkeypatch):
    monkeypatch.setattr(turns, "_STUCK_SECONDS", 600)
    turn = turns.Turns()
    with pytest.raises(KeyError), turn([]):
        raise KeyError
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run, turn, LARGE).result(60)

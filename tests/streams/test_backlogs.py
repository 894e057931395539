from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from streams import backlogs


@pytest.fixture
def stages(monkeypatch):
    monkeypatch.setattr(backlogs, "_PATIENCE_SECONDS", 600)
    return backlogs.Backlogs(["first", "second", "third"])


def test_a_stage_with_a_backlog_waits_for_every_later_one(stages):
    for stage in ("first", "second", "third"):
        stages.note(stage, behind=True)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.submit(stages.give_way, "first"), pool.submit(stages.give_way, "second")
        stages.give_way("third")
        assert not wait([first, second], 0.1).done
        stages.note("third", behind=False)
        assert wait([second], 60).done
        assert not wait([first], 0.1).done
        stages.note("second", behind=False)
        assert wait([first], 60).done


def test_a_stage_that_keeps_up_does_not_wait(stages):
    stages.note("third", behind=True)
    with ThreadPoolExecutor(1) as pool:
        assert wait([pool.submit(stages.give_way, "first")], 60).done


def test_a_stuck_stage_does_not_stop_the_earlier_ones(stages, monkeypatch):
    monkeypatch.setattr(backlogs, "_PATIENCE_SECONDS", 0.01)
    stages.note("first", behind=True)
    stages.note("third", behind=True)
    with ThreadPoolExecutor(1) as pool:
        assert wait([pool.submit(stages.give_way, "first")], 60).done

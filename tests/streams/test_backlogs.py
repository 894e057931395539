from concurrent.futures import ThreadPoolExecutor

import pytest

from streams.runtime import backlogs
from topics.graph import STAGES


@pytest.fixture
def stages(monkeypatch):
    """All of them behind."""
    monkeypatch.setattr(backlogs, "_TIMEOUT_SECONDS", 6000)
    stages = backlogs.Backlogs(STAGES)
    for node in STAGES:
        stages.note(node.name, behind=True)
    return stages


def waiting(stages):
    return {node.name for node in STAGES if stages.gives_way(node.name, 0)}


def test_a_stage_with_a_backlog_waits_for_all_that_it_feeds_and_no_others(stages):
    assert waiting(stages) == {"crawl", "extract", "normalize", "dedup", "match"}
    for stage in ("crawl", "normalize", "dedup", "imports"):
        stages.note(stage, behind=False)
    assert waiting(stages) == {"extract", "match"}
    stages.note("assemble", behind=False)
    assert waiting(stages) == {"extract"}
    stages.note("match", behind=False)
    assert not waiting(stages)


def test_a_wait_ends_when_the_later_stage_catches_up(stages):
    with ThreadPoolExecutor(1) as pool:
        waited = pool.submit(stages.gives_way, "match", 120)
        stages.note("assemble", behind=False)
        assert waited.result(60) is False


def test_a_stuck_stage_does_not_stop_the_earlier_ones(stages, monkeypatch):
    monkeypatch.setattr(backlogs, "_TIMEOUT_SECONDS", 0.05)
    assert not all(stages.gives_way("match", 0.01) for _ in range(100))
    stages.note("match", behind=True)
    assert stages.gives_way("match", 0)

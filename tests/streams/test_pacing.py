from streams.runtime.pacing import Pacing


def test_loops_gather_for_long_only_while_another_runs_a_long_batch(monkeypatch):
    pacing, clock = Pacing(), [100.0]
    monkeypatch.setattr("streams.runtime.pacing.time.monotonic", lambda: clock[0])
    with pacing.running():
        assert pacing.linger(500) < 0.01
        assert pacing.linger(2**30) <= 0.1
        clock[0] += 1
        assert pacing.linger(500) < 1 < 10 < pacing.linger(2**20)
    assert pacing.linger(2**20) > 10  # the next batch of a backlog is about to begin
    clock[0] += 1
    assert pacing.linger(500) < 0.01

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


def test_the_batches_of_a_steady_load_start_gathering_only_with_many_partitions(monkeypatch):
    clock = [100.0]
    monkeypatch.setattr("streams.runtime.pacing.time.monotonic", lambda: clock[0])
    lingers = {}
    for partitions in (2, 12):
        pacing = Pacing()
        with pacing.running(partitions):
            clock[0] += 0.3
        lingers[partitions] = pacing.linger(500)
    assert lingers[2] < 0.01 < 0.5 < lingers[12]

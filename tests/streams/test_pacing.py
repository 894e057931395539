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


def test_the_next_batch_of_a_backlog_is_long_from_its_start(monkeypatch):
    pacing, clock = Pacing(), [100.0]
    monkeypatch.setattr("streams.runtime.pacing.time.monotonic", lambda: clock[0])
    with pacing.running(2):
        clock[0] += 1
    clock[0] += 0.05
    with pacing.running(2):
        clock[0] += 0.2
        assert pacing.linger(500) > 0.5
    assert pacing.linger(500) < 0.01


def test_a_steady_load_is_prompt_again_soon_after_a_stall(monkeypatch):
    """Three stages work half of the time in all, and each batch takes what came since the last."""
    pacing, clock = Pacing(), [100.0]
    monkeypatch.setattr("streams.runtime.pacing.time.monotonic", lambda: clock[0])
    shares, taken_at = (0.3, 0.1, 0.1), 90.0
    for _ in range(10):
        gathered, taken_at = clock[0] - taken_at, clock[0]
        for share in shares:
            with pacing.running(2):
                clock[0] += share * gathered
            while pacing.linger(2**20) > 1:
                clock[0] += 0.01
        clock[0] += 0.3  # the commits, and Kafka's deliveries
    assert gathered < 1

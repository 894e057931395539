import random
from unittest.mock import Mock

from sinks.documents import compaction
from tests.search.fed import FedSystem, review
from tests.support.kafka import eventually


def test_old_versions_leave_the_disk_once_the_load_has_passed(tmp_path, monkeypatch):
    def files():
        return system.sink.store.db.live_files()

    monkeypatch.setattr(compaction, "QUIET_SECONDS", 1e9)
    rng = random.Random(1)
    with FedSystem(tmp_path) as system:
        for version in range(4):
            system.put(*(review(f"r{n}", "soup", attributes={"scan": rng.randbytes(10_000).hex()}) for n in range(300)))
            if version < 3:
                system.sink.store.db.flush()
        while system.sink.maintain():
            pass
        assert [file["level"] for file in files()] == [0, 0, 0]
        one_version = files()[0]["size"]

        monkeypatch.setattr(compaction, "QUIET_SECONDS", 0)
        system.sink.maintain()
        eventually(lambda: sum(file["size"] for file in files()) < 1.5 * one_version)
        assert system.ask("soup")["total"] == 300


def test_a_large_store_sits_out_a_pause_in_a_backlog(monkeypatch):
    clock = [100.0]
    monkeypatch.setattr(compaction.time, "monotonic", lambda: clock[0])
    small, large = (Mock(**{"health.return_value": (n, False), "unflushed_bytes.return_value": n}) for n in (1e8, 1e9))
    policies = [compaction.CompactionPolicy(store, 512) for store in (small, large)]
    for pause, flushed in ((15, [True, False]), (60, [True, True])):
        clock[0] += pause
        for policy in policies:
            policy.note_idle()
        assert [small.flush.called, large.flush.called] == flushed

import random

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

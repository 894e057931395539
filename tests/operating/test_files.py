"""Backups, checkpoints, stores and replayed letters, with no broker."""

import gzip
import io
import os
import random
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from ops.cli import run
from ops.recovery.backup_file import BackupFile
from ops.recovery.replica import start_from
from processors.state.format_stamp import FORMAT_FILE
from processors.state.store import Store
from sinks.checkpoint import read_checkpoint
from streams.jobs.stores import tidy
from streams.monitoring.monitor import Backlog
from streams.recovery.replay import letter_messages
from tests.support import world
from tests.support.systems import LocalSystem
from topics.catalogue import CHANGES, VOTES
from topics.dead_letters import DeadLetter
from topics.errors import MolvaError
from topics.events import read_event
from topics.internal.requests import Request
from topics.packing import FORMAT
from topics.settings import KafkaSettings
from topics.topic import Message

NOW = 1_800_000_000_000

ONE = KafkaSettings(partitions=1)


@pytest.fixture
def backup(tmp_path):
    changes = [read_event(kinds[:-1], event, NOW) for kinds, event in world.history(1)]
    changes.append(read_event("page", {"url": "http://a.test/", "body_base64": "/wA=", "n": {"a": [1.5]}}, NOW, 7))
    changes.append(read_event("decision", {"id": "rules/active", "value": {"a": {"b": 1}}}, NOW))
    BackupFile(tmp_path / "backup").write(changes)
    return tmp_path / "backup", changes


def test_a_backup_gives_back_every_change_with_its_version(backup):
    assert list(BackupFile(backup[0]).changes()) == backup[1]


def test_a_backup_is_replaced_only_by_one_that_has_all_its_records(backup):
    path, changes = backup
    file, before = BackupFile(path), path.read_bytes()
    for fewer in ([], changes[:-1]):
        with pytest.raises(MolvaError, match="is unchanged, as it may be the last copy"):
            file.write(fewer)
    assert [entry.read_bytes() for entry in path.parent.iterdir()] == [before]
    file.write(changes, unread=[read_event("review", {"id": "soon a dead letter", "rating": 1}, NOW)])
    assert file.write(changes).total() == len(changes)
    assert file.write([], force=True).total() == 0
    path.write_text("no backup")
    assert file.write(changes[:1]).total() == 1


def test_a_folder_is_refused_as_the_name_of_a_backup(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MolvaError, match="is a folder"):
        BackupFile(Path()).write([])


def test_a_cut_or_altered_backup_is_refused(backup):
    path, rng = backup[0], random.Random(1)
    whole = path.read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    flips = [
        whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :] for at in rng.sample(range(20, len(whole) - 12), 20)
    ]
    cuts = [whole[:at] for at in (0, len(whole) - 1, *rng.sample(range(len(whole)), 20))]
    for damaged in (*flips, *cuts, gzip.compress(b"".join(lines[:-1])), gzip.compress(b"".join(lines[:3] + lines[4:]))):
        path.write_bytes(damaged)
        with pytest.raises(MolvaError):
            list(BackupFile(path).changes())
    path.write_bytes(gzip.compress(b'{"molva_backup": 99, "time": ""}\n'))
    with pytest.raises(MolvaError, match="upgrade Molva"):
        list(BackupFile(path).changes())


def test_a_replica_filled_from_a_checkpoint_gives_the_same_answers(tmp_path, local):
    world.publish(local, world.history(2))
    expected = world.answers(local)
    start_from(local.url, tmp_path / "second" / "sinks")
    with LocalSystem(tmp_path / "second") as second:
        assert world.answers(second) == expected

    with local.open("GET", "/v1/checkpoint") as response:
        whole = response.read()
    for size in (0, 512, len(whole) // 1024 * 512 // 2):
        with pytest.raises(MolvaError, match="damaged"):
            read_checkpoint(io.BytesIO(whole[:size]), tmp_path / "third" / "sinks")
        assert not list((tmp_path / "third").glob("*"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../beside", tarfile.REGTYPE),
        ("{}/beside", tarfile.REGTYPE),
        ("link", tarfile.SYMTYPE),
        ("p", tarfile.FIFOTYPE),
    ],
)
def test_a_checkpoint_holds_only_plain_files_within_its_folder(tmp_path, name, kind):
    member, packed = tarfile.TarInfo(name.format(tmp_path)), io.BytesIO()
    member.type, member.linkname = kind, ".."
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member)
        archive.addfile(tarfile.TarInfo("complete"))
    with pytest.raises(MolvaError, match="not a plain file or folder"):
        read_checkpoint(io.BytesIO(packed.getvalue()), tmp_path / "sinks")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["up", "worker", "serve"])
@pytest.mark.parametrize("where", [".", "worker-0/stages/dedup-1"])
def test_a_directory_from_a_later_format_is_refused_untouched(tmp_path, capsys, command, where):
    (tmp_path / where).mkdir(parents=True, exist_ok=True)
    (tmp_path / where / FORMAT_FILE).write_text(f"{FORMAT + 1}\n")
    before = {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))}
    assert run([command, "--data", str(tmp_path)]) == 2
    assert "upgrade Molva" in capsys.readouterr().err
    assert {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))} == before


def test_only_a_long_abandoned_store_is_removed(tmp_path):
    held, left, recent = (Store(tmp_path / "stages" / f"dedup-{n}") for n in range(3))
    left.close()
    recent.close()
    for store in (held, left):
        os.utime(store.path, (0, 0))
    tidy(tmp_path)
    held.close()
    assert sorted(tmp_path.glob("stages/*")) == [held.path, recent.path]


def test_lag_in_seconds_dates_the_oldest_waiting_message():
    backlog, place = Backlog(), ("reviews", 0)
    seen = [(0, 5, 5), (3, 9, 5), (6, 20, 5), (9, 20, 9), (12, 20, 20)]
    lags = [backlog.measure(now, {place: end}, {place: position}) for now, end, position in seen]
    assert lags == [(0, 0), (4, 0), (15, 3), (11, 3), (0, 0)]


def test_a_partition_that_stands_still_with_work_waiting_is_stalled():
    backlog, place = Backlog(), ("reviews", 0)
    seen = [(0, 5, 5), (100, 9, 5), (150, 20, 7), (209, 30, 7), (210, 30, 7), (220, 30, 8), (500, 30, 30)]
    stalls = [backlog.stalled(now, {place: end}, {place: position}) for now, end, position in seen]
    assert stalls == [*[None] * 4, "It has stood at offset 7 of reviews/0 for 60 seconds.", None, None]


def letter(stage, topic, payload, truncated=False):
    origin = {"topic": topic, "partition": 0, "offset": 4, "timestamp": NOW}
    return DeadLetter(stage=stage, reason="", detail="", payload=payload, truncated=truncated, **origin)


def test_a_replayed_event_keeps_the_version_that_it_arrived_with():
    letters = [letter("records", "reviews", it) for it in (b'{"id": "1", "text": "old"}', b'{"id": "1"}')]
    messages, reasons = letter_messages([*letters, letter("extract", "pages", b"{", truncated=True)], ONE, None)
    assert [change.version.time for message in messages for change in CHANGES.decode(message)] == [NOW * 1000]
    assert reasons[0] is None
    assert "needs a text" in reasons[1]
    assert "only the start" in reasons[2]


def test_a_letter_from_a_users_topic_is_not_blamed_on_a_sink():
    letters = [letter("import", "shop.reviews", b"{}"), letter("search", "documents", b"{}")]
    messages, (imported, served) = letter_messages(letters, ONE, None)
    assert not messages
    assert imported.startswith("it came from shop.reviews;")
    assert served.startswith("the sink search failed")


def test_a_part_is_replayed_unless_a_later_one_replaced_it():
    stale, alone, later = (Request("review", key, "vote", 0, n, b"x") for n, key in enumerate("aba"))
    log = [Message("votes", 0, None, VOTES.encode(part)) for part in (stale, alone, later)]
    letters = [letter("ratings", "votes", message.value) for message in log[:2]]
    assert letter_messages(letters, ONE, lambda *_: log) == (log[1:2], ["a later message has replaced it", None])


def test_a_store_uses_the_shared_cache_even_when_opened_again(tmp_path):
    for _ in range(2):
        with closing(Store(tmp_path, tables_mb=100)) as store:
            assert store.db.property_int_value("rocksdb.block-cache-capacity") == 50 * 2**20

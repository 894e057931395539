"""A data directory that an earlier commit made, opened by the present code. It uses only the public interface.

Each release adds its tag or commit to RELEASES. MOLVA_UPGRADE_FROM names other commits to try, with commas.
"""

import io
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager

import pytest

from ops.cli import run
from ops.client import quote
from ops.local.claims import free_port
from ops.local.supervisor import Child, stop_children
from tests.support import world
from tests.support.kafka import eventually
from tests.support.reviewed_page import FOUND, page
from tests.support.systems import ROOT, Api

RELEASES = "1a0323b7d67d"  # format 1


@contextmanager
def running(source, data):
    port = free_port()
    command = [sys.executable, "-m", "ops", "up", "--data", str(data), "--port", str(port), "--partitions", "1"]
    child, api = Child("up", command, {"PYTHONPATH": str(source)}, folder=source), Api(f"http://127.0.0.1:{port}")
    child.start()
    try:
        eventually(lambda: api.ready() or not child.running, 300)
        yield api
    finally:
        stop_children([child], timeout=60)


def exports(api):
    api.settle()
    fields = {"reviews": ("id", "text", "rating"), "pages": ("id", "title"), "objects": ("members",)}
    return {kinds: [[row[f] for f in names] for row in api.items(f"/v1/{kinds}")] for kinds, names in fields.items()}


@pytest.mark.kafka
@pytest.mark.parametrize("commit", os.environ.get("MOLVA_UPGRADE_FROM", RELEASES).split(","))
def test_the_present_code_takes_over_an_earlier_data_directory(tmp_path, commit):
    if not (ROOT / ".git").exists() or subprocess.call(["git", "cat-file", "-e", commit], cwd=ROOT):
        pytest.skip(f"needs a clone that holds {commit}")
    packed = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    events = world.history(5, size=20)
    with running(tmp_path / "old", tmp_path / "data") as old:
        world.publish(old, events[::2])
        old.publish("pages", [page(f"http://cakes.test/{n}", fetched_at=f"2024-01-0{n}") for n in (1, 2, 3)])
        old.settle()
        old.request("POST", f"/v1/reviews/{quote(FOUND)}/erasure", b"")
        before = exports(old)
    with running(ROOT, tmp_path / "data") as new:
        assert exports(new) == before
        eventually(lambda: not new.search("zanzibarov", "page"))
        new.delete("pages", "http://cakes.test/3")
        new.settle()
        assert new.find("reviews", new.search("quince")[0])["url"] == "http://cakes.test/2"
        world.publish(new, events[1::2])  # edits and deletes have to undo what the old code did
        assert {review[0] for review in exports(new)["reviews"]} >= world.newest(events)["reviews"].keys()
        assert run(["verify", "--url", new.url]) == 0

"""Stored conclusions follow the release."""

import json

from ops.sample import FOLDER
from streams.runtime import revisions
from streams.stages.extract import Extract
from streams.stages.match import Match
from streams.stages.records import Records
from tests.support.reviewed_page import page
from tests.support.systems import LocalSystem
from topics.packing import digest, pack


def test_reviews_are_analysed_and_pages_read_again_under_a_new_revision(tmp_path, monkeypatch):
    def languages(system):
        system.settle()
        return {review["lang"] for review in system.items("/v1/reviews")}

    with monkeypatch.context() as earlier:
        earlier.setattr("processors.records.analysis.detect_language", lambda text: "xx")
        earlier.setattr("streams.stages.extract.Extract._read", lambda *_: None)
        for stage in (Extract, Records):
            earlier.setattr(stage, "revision", -1)
        with LocalSystem(tmp_path, partitions=1) as system:
            system.publish("reviews", [{"id": n, "text": "The bread was good and the tea was hot."} for n in range(9)])
            system.publish("pages", [page("http://cakes.test/")])
            assert languages(system) == {"xx"}
            assert not system.find("pages", "http://cakes.test/")
    monkeypatch.setattr("streams.stages.records.RESCAN_SLICE", 2)
    with LocalSystem(tmp_path, partitions=1) as system:
        records = system.runner.tasks["records", 0]
        system.runner.step()
        assert system.runner.tasks["extract", 0].in_background
        while not records.in_background:
            system.runner.step()
        assert records.busy
        assert languages(system) == {"en"}
        assert system.find("pages", "http://cakes.test/")
    with LocalSystem(tmp_path, partitions=1) as system:
        assert not system.runner.step()


def test_a_changed_data_file_is_a_new_revision_and_changed_code_alone_is_not(tmp_path, monkeypatch):
    (folder := tmp_path / "quality").mkdir()
    monkeypatch.setattr("processors.__file__", str(tmp_path / "__init__.py"))
    found = []
    for name, text in (("rules.toml", "a = 1"), ("checks.py", "pass"), ("rules.toml", "a = 2")):
        (folder / name).write_text(text)
        found.append(revisions._digest.__wrapped__(1, ("quality",)))
    assert found[0] == found[1] != found[2]


def test_conclusions_about_the_sample_change_only_with_a_revision(local):
    """If this fails, raise `revision` in the stage whose code now concludes something else, and then mend the pin.

    A change to a data file or to the sample needs only the new pin.
    """
    for kinds in ("objects", "reviews", "pages"):
        local.publish(kinds, list(map(json.loads, (FOLDER / f"{kinds}.ndjson").read_text("utf-8").splitlines())))
    local.settle()
    fields = {
        "reviews": ("id", "text", "lang", "status", "reasons", "flags", "duplicate_of", "object_id", "aspects"),
        "objects": ("id", "name", "members"),
        "pages": ("id", "title", "text", "duplicate_of"),
    }
    found = [[row[name] for name in names] for kinds, names in fields.items() for row in local.items(f"/v1/{kinds}")]
    assert (Extract.revision, Records.revision, Match.revision, f"{digest(pack(found)):016x}") == (
        2,
        1,
        2,
        "b315c1736d4ffaee",
    )

"""The command that finds duplicates in files, and the benchmarks."""

import json

import pytest

from tests.support.commands import molva, write
from tests.support.prose import day, prose


@pytest.mark.parametrize(("kind", "key", "date"), [("reviews", "id", "published_at"), ("pages", "url", "fetched_at")])
def test_dedup_gives_a_line_per_record_and_reports_bad_ones(tmp_path, capfd, kind, key, date):
    rows = [{key: f"http://a.test/{n}", "text": prose(1), date: day(3 - n)} for n in (1, 2)]
    status, out, err = molva(capfd, "dedup", kind, write(tmp_path / "in", [*rows, {"text": "x"}]))
    assert [list(json.loads(line).values()) for line in out.splitlines()] == [
        ["http://a.test/1", "http://a.test/2", "exact", 1.0],
        ["http://a.test/2", None, None, None],
    ]
    assert (status, f":3: {key}: is required" in err) == (1, True)


def test_the_benchmarks_find_what_they_planted(capfd):
    figures = json.loads(molva(capfd, "bench", "dedup", "--quick")[1])
    assert figures["molva_recall"] >= figures["peer_recall"] > 0.5
    assert json.loads(molva(capfd, "bench", "aspects", "--quick")[1])["term_f1"] == 1

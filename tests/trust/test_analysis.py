"""The command that finds duplicates in files, and the benchmarks."""

import json
import random

import pytest

from ops.bench.dedup import EDITS, Copy, accuracy
from ops.bench.harness.minhash_peer import MinHashIndex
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
    for side in ("molva", "peer"):
        assert figures[f"{side}_exact_recall"] == figures[f"{side}_precision"] == 1
        assert figures[f"{side}_scattered_5_recall"] > figures[f"{side}_scattered_20_recall"]
        assert {f"{side}_{edit}_recall" for edit in EDITS} <= figures.keys()
    assert json.loads(molva(capfd, "bench", "aspects", "--quick")[1])["term_f1"] == 1


def test_a_scattered_edit_changes_its_share_of_words_all_over_the_text():
    edited = EDITS["scattered_10"](["old"] * 400, ["new"], random.Random(1))
    assert edited.count("new") == 40
    assert all("new" in edited[start : start + 100] for start in range(0, 400, 100))


def test_a_found_copy_is_right_only_if_it_names_its_original_or_another_copy_of_it():
    planted = {5: Copy(0, "exact"), 6: Copy(0, "exact"), 7: Copy(1, "cut"), 8: Copy(2, "rotated")}
    assert accuracy("side", {5: 0, 6: 5, 7: 2, 3: 1, 4: 1}, planted) == {
        "side_duplicates": 5,
        "side_recall": 2 / 4,
        "side_precision": 2 / 5,
        "side_exact_recall": 1,
        "side_exact_precision": 1,
        "side_cut_recall": 0,
        "side_cut_precision": 0,
        "side_rotated_recall": 0,
    }


def test_the_peer_accepts_a_partial_copy_and_no_short_text_as_molva_does():
    words = [f"word{n}" for n in range(70)]
    texts = ["too short", "too short", " ".join(words), " ".join(words[:40])]  # the last two have a Jaccard of 0.56
    assert list(MinHashIndex().add(texts)) == [None, None, None, 2]

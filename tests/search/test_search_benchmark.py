import gzip
import json
import math

import pytest

from ops.bench import Options, relevance, search
from topics.errors import MolvaError


@pytest.mark.kafka
@pytest.mark.slow
def test_the_quick_benchmark_counts_the_same_matches_as_tantivy(tmp_path):
    pytest.importorskip("tantivy")
    assert search.run(Options(search.QUICK_SIZE, 1, True, tmp_path, peer=True))["same_totals"] == 1


@pytest.mark.kafka
@pytest.mark.slow
def test_the_quick_benchmark_loads_the_service(tmp_path):
    figures = search.run(Options(search.QUICK_SIZE, 1, True, tmp_path, peer=False))
    assert figures["http_events_per_s"] > 0
    assert {
        "molva_typos_p50_ms",
        "molva_edit_batch_ms",
        "molva_phrases_p99_ms",
        "http_search_p99_ms",
        "http_rating_p99_ms",
    } <= figures.keys()


def test_relevance_is_measured_on_a_folder_in_beirs_layout(tmp_path):
    def measured():
        return relevance.run(Options(1, 1, False, tmp_path / "scratch", [str(folder)]))[str(folder)]

    (folder := tmp_path / "set").mkdir()
    with pytest.raises(MolvaError, match=r"has no qrels/test\.tsv"):
        measured()
    (folder / "qrels").mkdir()
    (folder / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\r\nq\ta b\t0\r\nq\t2\t1\r\n", "utf-8-sig")
    corpus = [{"_id": "a b", "title": "Quince", "text": "Quince jam"}, {"_id": "2", "title": "", "text": "Plum jam"}]
    (folder / "corpus.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, corpus)).encode()))
    (folder / "queries.jsonl").write_text('{"_id": "q", "text": "quince -jam"}\n{"_id": "train", "text": "plum"}\n')
    assert measured() == {"documents": 2, "queries": 1, "ndcg_at_10": round(1 / math.log2(3), 4)}

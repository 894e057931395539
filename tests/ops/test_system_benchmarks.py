"""The benchmarks of the whole system check their own answers, so a quick run of each is a test."""

import json

import pytest

from ops.cli import run
from ops.local.opensearch import installed_home


@pytest.mark.kafka
@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("stage", "molva_events_per_cpu_s"),
        ("pipeline", "events_per_cpu_s"),
        ("latency", "p99_s"),
        ("workers", "ratio"),
        ("startup", "ready_s"),
        ("flush", "bulk_ratio"),
    ],
)
@pytest.mark.slow
def test_a_quick_run_gives_right_answers_and_its_figure(name, figure, capsys):
    assert run(["bench", name, "--quick", "--no-peer"]) == 0
    assert json.loads(capsys.readouterr().out)[figure] > 0


@pytest.mark.kafka
@pytest.mark.slow
def test_the_pipeline_and_its_peer_find_the_same_copies_and_clusters(capsys):
    pytest.importorskip("tantivy")
    assert run(["bench", "pipeline", "--quick"]) == 0
    assert json.loads(capsys.readouterr().out)["duplicates"] > 30


@pytest.mark.kafka
@pytest.mark.slow
def test_the_pipeline_takes_a_users_files_and_counts_the_broker(tmp_path, capsys):
    (objects := tmp_path / "objects.csv").write_text("id,name,city\no1,Lantern Bakery,Salem\n")
    reviews = [{"id": "a", "rating": 5, "object": {"id": "o1"}}, {"id": "b", "text": "Fine"}, {"id": "c", "rating": -1}]
    (path := tmp_path / "reviews.ndjson").write_text("\n".join(map(json.dumps, reviews)))
    assert run(["bench", "pipeline", str(objects), str(path), "--partitions", "3", "--no-peer"]) == 0
    output = capsys.readouterr()
    figures = json.loads(output.out)
    assert (figures["partitions"], figures["events"], figures["clusters"], figures["linked_share"]) == (3, 3, 1, 0.5)
    assert "reviews.ndjson:3:" in output.err
    cpu = {name: seconds for name, seconds in figures.items() if name.startswith("cpu_s_")}
    assert cpu["cpu_s_kafka"] > 0 and figures["events_per_cpu_s"] == pytest.approx(3 / sum(cpu.values()), rel=0.01)
    assert 0 < figures["disk_mb_kafka"] < figures["disk_mb"]


@pytest.mark.kafka
@pytest.mark.opensearch
@pytest.mark.skipif(not installed_home(), reason="needs OpenSearch: set OPENSEARCH_HOME")
@pytest.mark.slow
def test_the_sink_writes_what_the_loader_does_and_two_sinks_share_the_reviews(capsys):
    assert run(["bench", "opensearch", "--quick"]) == 0
    figures = json.loads(capsys.readouterr().out)
    shares = figures["sink_0_reviews"], figures["sink_1_reviews"]
    assert sum(shares) == figures["size"] and min(shares) > 0.4 * figures["size"]
    assert figures["compared_documents"] > figures["compared_reviews"] > 0


def test_only_the_fault_benchmark_takes_the_opensearch_flag(capsys):
    assert run(["bench", "search", "--opensearch"]) == 2
    assert "--opensearch is for `molva bench faults`" in capsys.readouterr().err

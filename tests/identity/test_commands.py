import csv
import json

import pytest

from ops.batch.matching import fitted, read_objects
from ops.bench.harness.companies import labelled_companies
from ops.cli import run
from ops.files.reader import Rejections
from processors.rules import RuleSet


@pytest.fixture
def molva(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        assert run(list(arguments)) == status
        out, error = capsys.readouterr()
        return error if status == 2 else [json.loads(line) for line in out.splitlines()]

    return call


def write(name, *rows):
    with open(name, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        csv.writer(file).writerows(rows)


def test_cluster_gives_each_record_its_head_and_refuses_one_with_no_name(molva):
    rows = [(key, name, "12 Quarry St") for key, name in (("b", "Lantern Bakery"), ("a", "LANTERN BAKERY"), ("c", ""))]
    write("objects.csv", ("id", "name", "address"), *rows)
    assert molva("cluster", "objects.csv", status=1) == [{"id": "b", "cluster": "a"}, {"id": "a", "cluster": "a"}]


def test_workers_give_the_clusters_of_one_process(molva, tmp_path, monkeypatch):
    events = [event for _, event in labelled_companies(200, 1)]
    events += [event | {"country": "DE"} for event in events[:30]] + [e | {"deleted": True} for e in events[20:40]]
    (tmp_path / "objects.ndjson").write_text("".join(json.dumps(event) + "\n" for event in events))
    alone = molva("cluster", "objects.ndjson")
    monkeypatch.setattr("ops.batch.clustering._WORTH_PROCESSES", 10)
    monkeypatch.setattr("ops.batch.clustering._CHUNK", 7)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert molva("cluster", "objects.ndjson") == alone
    expected = fitted(read_objects("objects.ndjson", Rejections()), RuleSet())[1]
    assert {row["id"]: row["cluster"] for row in alone} == expected


def test_link_and_evaluate_agree_on_products(molva):
    write("catalog.csv", ("id", "name", "model"), ("k", "Heron Kettle", "HK-2040"), ("t", "Heron Toaster", "HT-7715"))
    write("mentions.csv", ("id", "name", "text"), ("1", "Heron kettle, steel", "HK2040"), ("2", "Orbit Phone", ""))
    write("truth.csv", ("id", "link"), ("1", "k"), ("2", "t"))
    assert [row["object_id"] for row in molva("link", "catalog.csv", "mentions.csv", "--kind", "product")] == [
        "k",
        None,
    ]
    (report,) = molva("evaluate", "--links", "catalog.csv", "mentions.csv", "truth.csv", "--kind", "product")
    assert (report["precision"], report["recall"], report["worst"][0]["ids"]) == (1, 0.5, ["2", "t"])


@pytest.mark.parametrize("method", ["weights", "trees"])
def test_a_trained_rule_set_clusters_its_kind_of_data(molva, tmp_path, method):
    # Pairs of companies share an address, so that there are hard negatives to learn from.
    labelled = [
        (company, {"id": str(n), "name": event["name"], "address": f"{company // 2 + 1} Quarry St", "country": "US"})
        for n, (company, event) in enumerate(labelled_companies(300, 1))
    ]
    (tmp_path / "objects.ndjson").write_text("".join(json.dumps(event) + "\n" for _, event in labelled))
    write("truth.csv", ("id", "cluster"), *((event["id"], company) for company, event in labelled))
    data = ("--clusters", "objects.ndjson", "truth.csv")
    (folded,) = molva("train", "match", *data, "--method", method, "--folds", "2", "--out", "rules.json")
    assert method in json.loads((tmp_path / "rules.json").read_text())["matching"]["company"]["model"]
    assert min(folded["f1"], molva("evaluate", *data, "--rules", "rules.json")[0]["f1"]) > 0.85


def test_training_on_one_sort_of_label_is_refused(molva):
    write("objects.csv", ("id", "name"), ("a", "Heron"), ("b", "Heron"))
    write("pairs.csv", ("id_a", "id_b", "match"), ("a", "b", "1"))
    assert "both matching and distinct" in molva("train", "match", "objects.csv", "pairs.csv", "--out", "x", status=2)


def test_the_benchmark_finds_the_generated_companies(capsys):
    assert run(["bench", "cluster", "--quick", "--size", "400", "--no-peer"]) == 0
    assert json.loads(capsys.readouterr().out)["molva_f1"] > 0.85

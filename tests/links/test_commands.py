"""`molva rank`, `molva links` and `molva bench links`."""

import json

import pytest

from ops.cli import run
from processors.rank.edges import read_address
from tests.support.systems import LocalSystem
from topics.errors import Refused

EDGES = """source,target,anchor,rel
https://www.a.test/1,b.test,"tea, green",
c.test,https://b.test/x,=1+1,
https://www.a.test/1,d.test,чай,nofollow
c.test,mailto:x@b.test,,
"""


def test_rank_skips_a_bad_row_names_an_unknown_seed_and_ignores_nofollow(tmp_path, capfd):
    (tmp_path / "edges.csv").write_text(EDGES)
    (tmp_path / "topics.csv").write_text("site,topic\na.test,tea\ntypo.test,tea\n")
    assert run(["rank", str(tmp_path / "edges.csv"), "--topics", str(tmp_path / "topics.csv")]) == 1
    out, err = capfd.readouterr()
    rows = {row["site"]: row for row in map(json.loads, out.splitlines())}
    assert list(rows) == ["b.test", "a.test", "c.test", "d.test"]
    assert rows["d.test"]["rank"] == rows["c.test"]["rank"]
    assert rows["b.test"]["topics"]["tea"] > rows["d.test"]["topics"]["tea"] == 0
    assert "edges.csv:5: target" in err
    assert "warning: typo.test" in err


def test_rank_of_pages_puts_the_linked_page_above_its_neighbour(tmp_path, capfd):
    (tmp_path / "edges.csv").write_text("from,to,rel\na.test/1,b.test/linked,\na.test/1,b.test/ad,sponsored\n")
    assert run(["rank", str(tmp_path / "edges.csv"), "--pages", "--map", "source=from", "--map", "target=to"]) == 0
    rows = list(map(json.loads, capfd.readouterr().out.splitlines()))
    assert rows[0]["url"] == "http://b.test/linked"
    assert (len(rows), sum(row["rank"] for row in rows)) == (3, pytest.approx(1, abs=1e-4))


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_an_export_imports_to_the_same_links_and_can_be_taken_back(local, tmp_path, capfdbinary, form):
    (tmp_path / "edges.csv").write_text(EDGES)
    assert run(["links", "import", str(tmp_path / "edges.csv"), "--url", local.url]) == 1
    capfdbinary.readouterr()
    assert run(["links", "export", "--format", form, "--url", local.url]) == 0
    (exported := tmp_path / f"out.{form}").write_bytes(capfdbinary.readouterr().out)
    with LocalSystem(tmp_path / "other") as other:
        assert run(["links", "import", str(exported), "--wait", "--url", other.url]) == 0
        links = list(other.items("/v1/links"))
        assert links == list(local.items("/v1/links"))
        assert [link["anchor"] for link in links] == ["=1+1", "tea, green", "чай"]
        assert run(["links", "import", str(exported), "--delete", "--wait", "--url", other.url]) == 0
        assert list(other.items("/v1/links")) == []


def test_seed_files_reach_the_live_ranks(local, tmp_path, capfd):
    (tmp_path / "topics.csv").write_text("site,topic\na.test,food/tea\n")
    assert run(["links", "seeds", "--topics", str(tmp_path / "topics.csv"), "--url", local.url]) == 0
    assert run(["links", "rank", "--url", local.url]) == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["topics"] == ["food/tea"]
    assert "warning: a.test" in err


@pytest.mark.parametrize(
    ("given", "url"),
    [(" Shop.test ", "http://shop.test/"), ("a.test:81/x", "http://a.test:81/x"), ("[::1]", "http://[::1]/")]
    + [("a.test/go?to=https://b.test", "http://a.test/go?to=https://b.test")]
    + [(bad, None) for bad in ("", None, 7, "tel:555", "mailto:a@b.test", "/x", "../x", "ftp://a.test", "a b", "#top")],
)
def test_a_bare_host_is_its_home_page_and_other_schemes_are_refused(given, url):
    if url:
        assert read_address(given, "target") == url
    else:
        with pytest.raises(Refused, match="target: "):
            read_address(given, "target")


def test_the_benchmark_agrees_with_sqlite(capfd):
    assert run(["bench", "links", "--quick"]) == 0
    figures = json.loads(capfd.readouterr().out)
    assert figures["molva_links"] == figures["sqlite_links"] > 0

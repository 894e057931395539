import json
import re
import shlex
import subprocess
import sys

import pytest

from ops.cli import make_parser, run
from processors.discovery import modules
from tests.support.systems import ROOT

HEAVY = set("aiohttp confluent_kafka faust numba numpy openpyxl pyarrow rocksdict scipy sklearn".split())


@pytest.mark.parametrize("name", modules("ops.commands"))
def test_help_has_examples_that_parse(name, capsys):
    with pytest.raises(SystemExit):
        run([name, "--help"])
    examples = re.findall(rf"\bmolva ({name}\b.*)", capsys.readouterr().out.partition("\nexamples:\n")[2])
    assert examples
    for example in examples:
        make_parser().parse_args(shlex.split(re.split(r" [|<>&] | &$| {2,}", example)[0], comments=True))


def test_help_imports_nothing_heavy():
    code = "import sys, ops.cli; ops.cli.make_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not HEAVY & set(loaded.split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("validate reviews missing.csv", "missing.csv: No such file"),
        ("validate reviews .", "a folder with no Parquet files"),
        ("validate reviews r.csv --map text", "FIELD=COLUMN"),
        ("validate reviews r.csv --encoding klingon", "names no encoding"),
        ("validate objects r.csv", "--map name=COLUMN"),
        ("status --url http://[::1", "is not an address"),
        ("status --url http://127.0.0.1:1/я", "is not an address"),
    ],
)
def test_a_mistake_gets_one_sentence(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.csv").write_text("id,text\n1,x\n")
    assert run(arguments.split()) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert cause in message


@pytest.mark.parametrize("key", ["secret\n", "secret…"])
def test_a_key_that_cannot_be_sent_is_refused_and_not_shown(key, local, monkeypatch, capsys):
    monkeypatch.setenv("MOLVA_KEY", key)
    assert run(["status", "--url", local.url]) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert "MOLVA_KEY" in message
    assert "secret" not in message


def test_an_unreadable_page_costs_dedup_only_its_own_row(tmp_path, capsys):
    image = {"url": "http://a.test/", "body_base64": "iVBORw0KGgoAAAANSUhEUgAAAAAAAAAAAAAA"}
    path = tmp_path / "pages.ndjson"
    path.write_text("\n".join(map(json.dumps, [image, {"url": "http://b.test/", "title": "Rye", "text": "Bread"}])))
    assert run(["dedup", "pages", str(path)]) == 1
    out, err = capsys.readouterr()
    assert [json.loads(line)["id"] for line in out.splitlines()] == ["http://b.test/"]
    assert "http://a.test/: binary" in err

import csv
import io
import json
import random
import sys
import threading
from datetime import UTC, datetime

import pyarrow.parquet
import pytest
from rich.cells import cell_len

from ops.files import progress
from ops.files.formulas import defuse, restore
from ops.files.writer import write_rows
from topics.errors import MolvaError
from topics.reviews import ReviewDocument

ROWS = [{"id": "007", "score": 1, "tags": ["面"]}, {"id": "8", "score": -0.5, "late": True}]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_pipe_gets_ndjson(capsys):
    write_rows(ROWS)
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == ROWS


def test_csv_and_parquet_keep_a_column_that_comes_late(capsysbinary):
    write_rows(ROWS, "csv")
    assert capsysbinary.readouterr().out.decode() == 'id,score,tags,late\r\n007,1,"[""面""]",\r\n8,-0.5,,true\r\n'
    write_rows(ROWS, "parquet")
    table = pyarrow.parquet.read_table(io.BytesIO(capsysbinary.readouterr().out))
    assert table.to_pydict() == {"id": ["007", "8"], "score": [1, -0.5], "tags": [["面"], None], "late": [None, True]}


def test_parquet_has_times_lists_and_structs_and_an_export_has_its_model_s_types(capsysbinary):
    def written(rows, model=None):
        write_rows(rows, "parquet", model)
        return pyarrow.parquet.read_table(io.BytesIO(capsysbinary.readouterr().out))

    row = {"seen_at": "2024-03-04T12:30:00Z", "links": [{"to": "a", "n": 1}], "attributes": {"a": "x", "b": [1]}}
    assert written([row | {"mixed": 1}, {"mixed": "x", "links": []}]).to_pylist()[0] == {
        "seen_at": datetime(2024, 3, 4, 12, 30, tzinfo=UTC),
        "links": [{"to": "a", "n": 1}],
        "attributes": [("a", "x"), ("b", "[1]")],
        "mixed": "1",
    }
    empty = written([{"id": "a", "published_at": None, "aspects": [], "object": None}], ReviewDocument).schema
    assert str(empty.field("published_at").type) == "timestamp[us, tz=UTC]"
    assert empty.field("aspects").type.value_type.names == ["name", "polarity"]
    assert "name" in empty.field("object").type.names


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("text", ["=1+1", " +SUM(A1)", "\t@x", "-2+3", "a;=1+1", "a\n=1", "a\t-cmd|' /C calc'!A0"])
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(capsys, text, separator):
    write_rows([{"id": "1", text: text}], "csv")
    lines = csv.reader(io.StringIO(capsys.readouterr().out), delimiter=separator)
    assert not [cell for line in lines for cell in line if cell.startswith(tuple("=+-@"))]


def test_defused_text_is_restored_on_reading():
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(rng.choices("=+-@; \t\na(", k=rng.randrange(8)))
        assert restore(defuse(text)) == text
    assert defuse("Good:\n- bread ;-)") == "Good:\n- bread ;-)"


def test_a_terminal_gets_a_table_that_fits_and_obeys_no_escape(monkeypatch):
    monkeypatch.setenv("COLUMNS", "48")
    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    write_rows([{"id": "a", "text": "面" * 50, "n": 1}, {"id": "b", "text": "x\x1b[2J\ny", "n": 20}])
    header, _, first, second = terminal.getvalue().splitlines()
    assert header.split() == ["id", "text", "n"] and max(map(cell_len, (first, second))) <= 48
    assert "面…" in first.replace(" ", "") and second.split() == ["b", "x\\x1b[2J", "y", "20"]
    with pytest.raises(MolvaError, match="to a file"):
        write_rows(ROWS, "parquet")


def test_csv_rows_reach_a_terminal_under_the_progress_line(monkeypatch):
    monkeypatch.setattr(progress, "TERMINAL_SECONDS", 0.001)
    monkeypatch.setenv("TERM", "xterm")
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, terminal := Terminal())
    asked = threading.Semaphore(0)
    with progress.activity(lambda: asked.release() or "line 5"), progress.showing_progress("molva x"):
        assert all(asked.acquire(timeout=30) for _ in range(5))
        write_rows([{"id": "a", "text": "[b] :smile:"}], "csv")
    assert "a,[b] :smile:\n" in terminal.getvalue()


def test_progress_is_drawn_on_a_terminal_and_wiped_before_a_message(monkeypatch):
    monkeypatch.setattr(progress, "TERMINAL_SECONDS", 0.001)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    asked = threading.Semaphore(0)
    with progress.activity(lambda: asked.release() or "line 5"), progress.showing_progress("molva x"):
        assert all(asked.acquire(timeout=30) for _ in range(5))
        print("a warning", file=sys.stderr)
    assert "molva x: line 5 (" in terminal.getvalue()
    assert "s)\r\x1b[2Ka warning\n" in terminal.getvalue()

import csv
import gzip
import io
import json
import random
import sys
from argparse import Namespace
from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from ops.cli import run
from ops.files.reader import Rejections, read_rows
from topics.errors import MolvaError


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A3"].number_format = "00000"
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[("Три сугроба", e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251")],
        ("ООО «ЁЛКА» №5", "cp1251"),
        ("Аптека", "cp1251"),
        ("ООО РОМАШКА", "cp1251"),
        ("Три сугроба", "koi8-r"),
        ("ПЕКАРНЯ НА СТАРОЙ ПЛОЩАДИ", "koi8-r"),
        ("ПЕКАРНЯ НА СТАРОЙ ПЛОЩАДИ", "cp1251"),
        ("Yedi Martı", "cp1254"),
        ("ÇİĞKÖFTECİ Şükrü", "cp1254"),
        ("Café “Lantern”", "cp1252"),
        ("Mara’s", "cp1252"),
        ("青石巷面馆（文三路店）", "gb18030"),
        ("面馆", "gb18030"),
    ],
)
def test_the_encoding_is_found_from_one_name(read, name, encoding):
    assert read(f"id,name\r\n007,{name}\r\n".encode(encoding)) == [{"id": "007", "name": name}]


def test_an_encoding_that_shows_late_is_found(read):
    text = "id,name\n" + "1,Lantern Bakery of Quarry Street\n" * 20_000 + "2,Три сугроба\n"
    assert read(text.encode("cp1251"))[-1]["name"] == "Три сугроба"


def test_a_detected_encoding_is_named_and_the_flag_overrules_it(read, capsys):
    data = "id,name\n1,Три сугроба\n".encode("iso8859-5")
    read(data)
    assert "--encoding" in capsys.readouterr().err
    assert read(data, encoding="iso8859-5")[0]["name"] == "Три сугроба"


def test_a_damaged_byte_costs_only_its_row(read):
    assert len(read("id,name\n1,Три сугроба\n".encode() + b"2,a\xffb\n3,c\n", rejected=1)) == 2


@pytest.mark.parametrize(
    "text",
    [
        "ID;Company Name;Phone Number;Latitude\n01;Lantern;555;55,75\n",
        "Выгрузка, март\nИсточник;реестр\n\nКод;Название;Телефон;Широта\n;;;\n 01 ; Lantern ;555;55,75\nИтого;;;1\n",
        "KİMLİK\tFİRMA ADI\tTelefon\tEnlem\r01\tLantern\t555\t55.75°N\r",
        'sep=|\n编号|名称|电话（座机）|纬度|\n--|--|--|--|\n="01"|"Lantern" |555|５５.７５|\n',
        '[{"Id": "01", "company_name": "Lantern", "tel": "555", "lat": "55,75", "city": NaN}]',
        '{\n "count": 1,\n "items": [\n  {"id": "01", "name": "Lantern", "phone": "555", "lat": 55.75}\n ]\n}',
        '{\n "id": "01", "name": "Lantern",\n "phone": "555", "lat": 55.75\n}\n',
    ],
)
def test_a_file_as_saved_gives_the_clean_row(read, text):
    clean = [{"id": "01", "name": "Lantern", "phone": "555", "lat": 55.75}]
    assert read(text) == read(gzip.compress(text.encode("utf-16"))) == clean


@pytest.mark.parametrize("seed", range(20))
def test_any_text_survives_any_dialect(read, seed):
    rng = random.Random(seed)
    texts = ["x" + "".join(rng.choices(',;\t|"\n\r абş面{[', k=rng.randrange(12))) + "x" for _ in range(80)]
    rows, file = [{"id": f"0{n}", "name": text} for n, text in enumerate(texts)], io.StringIO()
    quoting = rng.choice((csv.QUOTE_ALL, csv.QUOTE_MINIMAL))
    writer = csv.DictWriter(file, ["id", "name"], delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    assert read(file.getvalue().encode(rng.choice(("utf-8", "utf-16")))) == rows
    assert read(json.dumps(rows * 5, indent=rng.choice((None, 0, 2)))) == rows * 5


@pytest.mark.parametrize("block", [7, 64, 1001])
def test_records_may_be_cut_anywhere_between_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr("ops.files.formats.decoding._BLOCK", block)
    rows = [{"id": str(n), "name": "面😀" * (n % 5 + 1), "open": n % 2 == 0, "size": n / 7} for n in range(3000)]
    (tmp_path / "one-line").write_text(json.dumps(rows))
    assert list(read_rows(str(tmp_path / "one-line"), "objects", Rejections())) == list(enumerate(rows, 1))
    (tmp_path / "crlf").write_bytes(("id,name\r\n" + "1,面\r\n" * 500).encode("utf-16"))
    assert [line for line, _ in read_rows(str(tmp_path / "crlf"), "objects", Rejections())] == list(range(2, 502))


def test_rejected_rows_are_listed_by_the_line_on_which_they_start(tmp_path, capsys):
    path = tmp_path / "r.csv"
    path.write_text('id,text,rating\n1,"two\nlines",9\n2,"unclosed,4\n3,a,b,c\n4,fine,many\n1.2E+11,x,1\n6,"ok",5\n')
    assert run(["validate", "reviews", str(path), "--best", "5"]) == 1
    *listed, summary = capsys.readouterr().err.splitlines()
    listed.remove(f"{path}: read id, text, rating")
    assert sorted(line.split(":")[1] for line in listed) == ["2", "4", "5", "6", "7"]
    assert f"{path}:2: rating: 9 is off the scale of 0 to 5" in listed
    assert summary == "1 valid, 5 rejected"


def test_tsv_may_hold_bare_quotes(read):
    rows = read('id\tname\n1\t"Lantern" Bakery\n2\t"Half\n3\tPlain\n')
    assert [row["name"] for row in rows] == ['"Lantern" Bakery', '"Half', "Plain"]


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        *[
            (spelled, "2024-03-04T00:00:00Z")
            for spelled in (
                "04.03.2024|4.3.24|2024/03/04|4 Mar 2024|March 4th, 2024|4 марта 2024 г."
                "|4 Mart 2024|4. März 2024|4 de marzo de 2024|"
                "2024年3月4日"
                "|45355|20240304|1709510400|1709510400000|04-Mar-24"
            ).split("|")
        ],
        ("Mon, 04 Mar 2024 15:30:00 +0300", "2024-03-04T12:30:00Z"),
        ("Reviewed in India on 4 March 2024", "2024-03-04T00:00:00Z"),
        ("4 MAYIS 2024 09:30 EST", "2024-05-04T14:30:00Z"),
        ("2024年3月4日 下午3:05", "2024-03-04T15:05:00Z"),
        ("3/14/2024 12:05 AM", "2024-03-14T00:05:00Z"),
        ("2024-03-04 12:30:00 UTC", "2024-03-04T12:30:00Z"),
    ],
)
def test_dates_are_read_in_any_spelling(read, spelled, meant):
    assert read(f"id\ttext\tdate\n1\tx\t{spelled}\n", "reviews")[0]["published_at"] == meant


def test_an_ambiguous_date_is_settled_by_a_later_row_or_by_the_flag(read):
    text = "id,text,date\n1,x,03/04/2024\n"
    with pytest.raises(MolvaError, match=r"03/04/2024 on line 2 .* --dates dmy"):
        read(text, "reviews")
    assert read(text, "reviews", dates="mdy")[0]["published_at"].startswith("2024-03-04")
    rows = read(text + "2,x,25/04/2024\n3,x,04/26/2024\n4,x,31/02/2024\n5,x,31 Feb 2024\n", "reviews", rejected=3)
    assert [row["published_at"][:10] for row in rows] == ["2024-04-03", "2024-04-25"]


def test_ratings_keep_their_scale(read):
    rows = read("id;rating\n1;4,5\n2;9/10\n3;8 из 10\n4;4 stars\n5;★★★☆☆\n6;n/a\n7;80%\n8;4-5\n", "reviews", rejected=1)
    expected = [(4.5, None), (9, 10), (8, 10), (4, None), (3, 5), (None, None), (80, 100)]
    assert [(row.get("rating"), row.get("best")) for row in rows] == expected


def test_a_reviews_object_is_gathered_from_its_columns(read):
    rows = read("id,Отзыв,Компания,Страна,Phone 1,Phone 2\n1,x,Ёлка,Россия,11,22\n", "reviews")
    assert rows == [{"id": "1", "text": "x", "object": {"name": "Ёлка", "country": "RU", "phone": ["11", "22"]}}]
    assert read("id,text,city\n1,x,Kazan\n", "reviews") == [{"id": "1", "text": "x", "city": "Kazan"}]


def test_a_missing_id_names_both_remedies_and_both_work(read):
    text = "INN,name,title\n0077,Lantern,Dr\n"
    with pytest.raises(MolvaError, match=r"'INN'.*--map id=COLUMN.*--make-ids"):
        read(text)
    assert read(text, map=["id=inn"], source="s") == [{"id": "0077", "name": "Lantern", "title": "Dr", "source": "s"}]
    assert read(text, make_ids=True)[0]["id"] == read("name;INN;title\nLantern;0077;Dr", make_ids=True)[0]["id"]


def test_a_mapped_column_wins_and_the_displaced_one_is_kept(read):
    rows = read("id,name,Brand\n1,a,b\n", map=["name=Brand"])
    assert rows == [{"id": "1", "name": "b", "attributes": {"name": "a"}}]


def test_lists_of_sites_and_links_need_no_header(read):
    assert read("a.example\nb.example\n", "sites") == [{"site": "a.example"}, {"site": "b.example"}]
    assert read("a.example\tb.example\nc.example\t\n", "edges", 1) == [{"source": "a.example", "target": "b.example"}]


def test_a_workbook_gives_the_sheet_that_fits_as_it_is_shown(read):
    reviews = [["Spring"], ["ID", "Puan", "Tarih"], [42, 4.5, datetime(2024, 3, 4)]]
    clean = [{"id": "00042", "rating": 4.5, "published_at": "2024-03-04"}]
    assert read(workbook(notes=[["Read me"]], march=reviews), "reviews") == clean
    with pytest.raises(MolvaError, match=r"'march', 'april'.*--sheet"):
        read(workbook(march=reviews, april=reviews), "reviews")
    assert read(workbook(march=reviews, april=reviews), "reviews", sheet="April") == clean


def test_parquet_comes_through_a_gzipped_pipe_as_json_values(monkeypatch):
    row = {"id": 7, "rating": Decimal("4.5"), "best": float("nan"), "date": datetime(2024, 3, 4), "object": {"id": "a"}}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), file := io.BytesIO())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(file.getvalue()))))
    expected = {"id": "7", "rating": 4.5, "published_at": "2024-03-04T00:00:00", "object": {"id": "a"}}
    assert list(read_rows("-", "reviews", Rejections())) == [(1, expected)]


def test_a_bad_line_of_ndjson_is_rejected_alone_even_the_first(read):
    assert read('{"id": 1, "na\n{"id": 2, "name": "b"},\n7\n{"id": "\\ud800"}\n', rejected=3) == [
        {"id": "2", "name": "b"}
    ]


@pytest.mark.parametrize(
    "bad",
    ["Infinity", "-1e999", "9" * 5000, '"\\ud800"', "[" * 100 + "]" * 100, '["]",' * 30_000 + "0" + "]" * 30_000],
    ids=lambda bad: bad[:8],
)
@pytest.mark.parametrize(("start", "between", "end"), [("[", ",", "]"), ("[\n", ",\n", "\n]"), ("", "\n", "")])
def test_a_value_that_cannot_be_published_costs_only_its_record(read, bad, start, between, end):
    records = [f'{{"id": {n}, "name": "a", "phone": {phone}}}' for n, phone in enumerate(("NaN", bad, "5"))]
    assert [row["id"] for row in read(start + between.join(records) + end, rejected=1)] == ["0", "2"]


def test_one_bad_record_of_an_envelope_or_one_bad_cell_is_rejected_alone(read):
    assert len(read('{"items": [{"id": 1, "name": "\\ud800"}, {"id": 2, "name": "b"}]}', rejected=1)) == 1
    assert len(read(f"id,name,phone\n1,a,{'[' * 1000}{']' * 1000}\n2,b,5\n", rejected=1)) == 1
    assert len(read(f"id,rating\n1,1e99\n2,{'9' * 400}\n3,4\n", "reviews", rejected=2)) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"id,name\n1,a\n", mtime=0)[:-6], "cut short"),
        (b'[{"id": 1, "name": "a"},\n', "cut short"),
        (b'[{"id": 1},\n{"id" 2}]', "line 2 is not JSON"),
        (b"PAR1 and no more", "Parquet"),
        (b"PK\x03\x04 and no more", "xlsx"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        (b"<!DOCTYPE html><p>404", "HTML"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(MolvaError, match=cause):
        read(content)


def test_a_folder_of_saved_pages_is_read_as_pages(tmp_path):
    (tmp_path / "a.html").write_text("<title>Lantern</title>")
    [(_, page)] = read_rows(str(tmp_path), "pages", Rejections(), Namespace(source="disk"))
    assert page["url"].endswith("/a.html")
    assert page["source"] == "disk"

"""The same records in every format, and the limits of each."""

import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from decimal import Decimal
from xml.sax.saxutils import escape

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import shapely
import xlwt

from ops.files.reader import Rejections, read_rows
from tests.support.systems import ROOT
from topics.errors import MolvaError
from topics.events import read_event

DAY = datetime(2024, 3, 4, 12, 30)
RECORDS = {
    "objects": [
        {
            "id": "007",
            "name": 'Кафе "Три сугроба" & Co',
            "phone": 78430001234.0,
            "category": "Cafe, Bar",
            "lat": 55.79,
            "lon": 49.1,
        },
        {"id": "8", "name": "青石巷面馆", "aliases": "Qingshi; 青石", "closed": True, "updated_at": DAY},
    ],
    "reviews": [
        {"id": "007", "text": "Çok güzel,\nama <pahalı>", "rating": 4.5, "published_at": DAY, "object.name": "Köşe"},
        {
            "id": "8",
            "rating": 8,
            "best": 10,
            "reply": "Thanks",
            "helpful": 3,
            "photos": "https://a.test/1 https://a.test/2",
        },
    ],
}


def grid(records):
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([record.get(name) for name in names] for record in records)]


def delimited(records, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(grid(records))
    return text.getvalue()


def xlsx(rows, formats=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, number_format in formats:
        book.active[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


def repacked(workbook, change):
    source, file = zipfile.ZipFile(io.BytesIO(workbook)), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, change(name, source.read(name)))
    return file.getvalue()


def strict(rows, formats=()):
    def rename(name, part):
        for family in (b"spreadsheetml", b"officeDocument"):
            part = part.replace(b"schemas.openxmlformats.org/%b/2006" % family, b"purl.oclc.org/ooxml/%b" % family)
        return part

    return repacked(xlsx(rows, formats), rename)


def xls(rows, formats=()):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("a")
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            usual = "M/D/YY h:mm" if isinstance(value, datetime) else "General"
            sheet.write(r, c, value, xlwt.easyxf(num_format_str=dict(formats).get(f"{'ABCDEFGHIJK'[c]}{r + 1}", usual)))
    book.save(file)
    return file.getvalue()


def parquet(table, **options):
    pyarrow.parquet.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def table(records):
    names, *rows = grid(records)
    return pyarrow.table(dict(zip(names, zip(*rows, strict=True), strict=True)))


def xml(records, encoding="utf-8"):
    rows = ("".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in r.items()) for r in records)
    body = "".join(f"<row>{row}</row>\n" for row in rows)
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n<export><title>March</title><rows>{body}</rows></export>'
    return text.encode(encoding, "xmlcharrefreplace")


FORMS = {
    "csv": delimited,
    "csv of Excel": lambda records: delimited(records, delimiter=";").encode("utf-8-sig"),
    "Unicode text": lambda records: delimited(records, delimiter="\t").encode("utf-16"),
    "json": lambda records: json.dumps(records, indent=2, default=str),
    "envelope": lambda records: json.dumps({"result": {"total": 2, "items": records}}, default=str),
    "geojson": lambda records: json.dumps(
        {
            "type": "FeatureCollection",
            "features": [{"type": "Feature", "geometry": None, "properties": r} for r in records],
        },
        default=str,
    ),
    "xlsx": lambda records: xlsx(grid(records)),
    "strict xlsx": lambda records: strict(grid(records)),
    "xls": lambda records: xls(grid(records)),
    "parquet": lambda records: parquet(table(records)),
    "xml": xml,
    "xml in windows-1251": lambda records: xml(records, "windows-1251"),
    "xml in UTF-16, gzipped": lambda records: gzip.compress(xml(records, "utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", RECORDS)
def test_every_form_gives_the_same_records(read, shape, form):
    def records(content):
        return [read_event(shape[:-1], row, 1_750_000_000_000).record for row in read(content, shape)]

    clean = records("\n".join(json.dumps(record, default=str) for record in RECORDS[shape]))
    assert records(FORMS[form](RECORDS[shape])) == clean
    assert len(clean) == 2 and not any(record.attributes for record in clean)


@pytest.mark.parametrize("save", [xlsx, strict, xls])
def test_a_cell_is_read_as_the_sheet_shows_it(read, save):
    rows = read(save([["id", "rating"], [42, 0.8], [7, 1]], [("A2", "00000"), ("B2", "0%"), ("B3", "0.0%")]), "reviews")
    assert rows == [{"id": "00042", "rating": 80, "best": 100}, {"id": "7", "rating": 100, "best": 100}]


def test_binary_ids_wide_decimals_and_any_time_are_read_from_parquet(read):
    nanoseconds = pyarrow.list_(pyarrow.struct([("at", pyarrow.timestamp("ns", "UTC"))]))
    columns = {
        "id": [b"\xff\x01", b"\xfe\x01"],
        "name": ["Köşe".encode(), b"b"],
        "tax": [Decimal(10**30 + 1), Decimal(7)],
        "log": pyarrow.array([[{"at": 1_709_555_400_000_000_001}], None], nanoseconds),
        "until": pyarrow.array([3_000_000, 19_786], pyarrow.date32()),
    }
    assert read(parquet(pyarrow.table(columns))) == [
        {
            "id": "ff01",
            "name": "Köşe",
            "tax": str(10**30 + 1),
            "log": [{"at": "2024-03-04T12:30:00"}],
            "until": "10183-09-21",
        },
        {"id": "fe01", "name": "b", "tax": 7, "until": "2024-03-04"},
    ]
    spark = pyarrow.table({"id": [1], "name": ["a"], "until": [datetime(9999, 12, 31, tzinfo=UTC)]})
    assert read(parquet(spark, use_deprecated_int96_timestamps=True))[0]["until"] == "9999-12-31T00:00:00"


def test_a_geometry_in_any_form_gives_the_position(read):
    place, square = {"id": "1", "name": "a"}, shapely.box(30, 50, 32, 52)
    geoparquet = table([place | {"outline": square.wkb}]).replace_schema_metadata(
        {"geo": '{"primary_column": "outline"}'}
    )
    overture = table([{"id": "1", "names": {"primary": "a"}, "geometry": shapely.Point(31, 51).wkb}])
    overpass = {"elements": [{"type": "way", "id": 1, "center": {"lat": 51, "lon": 31}, "tags": {"name": "a"}}]}
    for content in (parquet(geoparquet), parquet(overture), f'id,name,WKT\n1,a,"{square.wkt}"'):
        assert read(content) == [place | {"lat": 51, "lon": 31}]
    assert read(json.dumps(overpass)) == [{"id": "way/1", "name": "a", "lat": 51, "lon": 31}]


def test_a_spark_folder_is_one_table(tmp_path):
    for n, city in enumerate(("Nizhny%20Novgorod", "__HIVE_DEFAULT_PARTITION__")):
        (folder := tmp_path / f"city={city}").mkdir()
        (folder / "part-00000.snappy.parquet").write_bytes(parquet(table([{"id": f"0{n}", "name": "a"}])))
        (folder / ".part-00000.snappy.parquet.crc").write_bytes(b"crc")
    (tmp_path / "_SUCCESS").touch()
    rows = [(1, {"id": "00", "name": "a", "city": "Nizhny Novgorod"}), (2, {"id": "01", "name": "a"})]
    assert list(read_rows(str(tmp_path), "objects", Rejections())) == rows


def test_a_feed_larger_than_a_block_is_read_to_its_end_and_a_cut_one_is_noticed(read):
    records = [{"id": str(n), "name": "AlderCafe" * 11} for n in range(3000)]
    for form in ("xml", "geojson"):
        content = FORMS[form](records)
        assert read(content) == records
        for end in (-1, -300):
            with pytest.raises(MolvaError, match=r"XML|JSON|cut short"):
                read(content[:end])


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
BAD = {
    "DTD": lambda: (
        f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a><b><id>&e11;</id></b></a>'.encode()
    ),
    "nested more than 64": lambda: b"<a>" * 200,
    "is nested more than 64": lambda: gzip.compress(b'{"a":' * 2**20) * 200,
    "it is nested more than 64": lambda: gzip.compress(b"[" * 2**22) * 200,
    "unpacks to": lambda: repacked(xlsx([["id"]]), lambda name, part: part + b" " * 2**25 * ("sheet1" in name)),
    "has a DTD": lambda: repacked(xlsx([["id"]]), lambda name, part: b"<!DOCTYPE a>" * ("sheet1" in name) + part),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_under_a_memory_cap(tmp_path, cause):
    (tmp_path / "input").write_bytes(BAD[cause]())
    capped = "import resource, ops.cli; resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29)); ops.cli.main()"
    command = [sys.executable, "-c", capped, "validate", "objects", tmp_path / "input"]
    done = subprocess.run(
        command, cwd=ROOT, env={"OPENBLAS_NUM_THREADS": "1"}, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 2 and cause in done.stderr, done.stderr[-500:]

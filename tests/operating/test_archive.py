"""The Parquet archive, as DuckDB reads it."""

import random
from contextlib import closing, suppress
from datetime import UTC, datetime

import duckdb
import pyarrow
import pytest

from sinks.archive import files, sink
from sinks.archive.sink import STATE, ArchiveSink
from sinks.sink import open_store
from streams.archive import catch_up
from topics.catalogue import CLUSTERS, DOCUMENTS, LINKS
from topics.errors import MolvaError
from topics.internal.links import Link
from topics.objects import Cluster, Mention
from topics.pages import PageDocument
from topics.reviews import ReviewDocument
from topics.settings import Settings


class Crash(Exception):
    pass


def open_archive(folder, **options):
    settings = Settings({"storage": {"data": str(folder / STATE)}, "archive": options})
    return ArchiveSink(open_store("archive", settings), settings)


def select(folder, table, columns):
    if not any(folder.glob(f"{table}/*/*.parquet")):
        return []
    return sorted(duckdb.sql(f"select {columns} from '{folder}/{table}/*/*.parquet'").fetchall())


def test_duckdb_reads_typed_columns_and_the_date(tmp_path):
    archive, url = open_archive(tmp_path), "http://a.test/"
    review = ReviewDocument(
        id="r", text="Çay", rating=4, published_at="2024-05-01T10:00:00Z", object=Mention(name="Köşe"), reasons=["x"]
    )
    archive.apply(DOCUMENTS, [("review:r", review), (f"page:{url}", PageDocument(id=url, title="茶"))])
    archive.apply(CLUSTERS, [("o", Cluster(id="o", name="Köşe", kind="company", members=["o", "p"]))])
    archive.apply(LINKS, [(url, [Link("http://b.test/", "tea"), Link("http://c.test/")])])
    archive.commit()
    archive.flush()
    archive.close()
    columns = "text, rating, epoch(published_at), object.name, reasons, typeof(date)"
    published = datetime(2024, 5, 1, 10, tzinfo=UTC).timestamp()
    assert select(tmp_path, "reviews", columns) == [("Çay", 4.0, published, "Köşe", ["x"], "DATE")]
    assert select(tmp_path, "pages", "id, title") == [(url, "茶")]
    assert select(tmp_path, "objects", "members") == [(["o", "p"],)]
    assert select(tmp_path, "links", "source, anchor") == [(url, ""), (url, "tea")]


@pytest.mark.parametrize("seed", range(4))
def test_crashes_lose_no_row_and_double_none(tmp_path, monkeypatch, seed):
    rng, model, risk = random.Random(seed), {}, [0.15]

    def may_crash():
        if rng.random() < risk[0]:
            raise Crash

    def replace_rows(*arguments):
        may_crash()
        files.replace_rows(*arguments)
        may_crash()

    monkeypatch.setattr(sink, "replace_rows", replace_rows)
    archive = open_archive(tmp_path, file_bytes=1500)
    for step in range(12):
        batch = {f"r{rng.randrange(25)}": rng.choice([f"text {step}", f"text {step}", None]) for _ in range(8)}
        model |= batch
        for _ in range(rng.choice((1, 2))):  # after a crash it may see records again
            records = [(f"review:{key}", text and ReviewDocument(id=key, text=text)) for key, text in batch.items()]
            archive.apply(DOCUMENTS, records)
            archive.commit()
            with suppress(Crash):
                archive.flush()
                continue
            archive.close()
            ids = select(tmp_path, "reviews", "id")
            assert len(ids) == len(set(ids))
            archive = open_archive(tmp_path, file_bytes=1500)
    risk[0] = 0
    archive.flush()
    archive.close()
    assert select(tmp_path, "reviews", "id, text") == sorted((key, text) for key, text in model.items() if text)
    assert len(list(tmp_path.glob("reviews/*/*.parquet"))) > 1


def test_an_archive_that_lost_its_state_starts_over_and_spares_other_files(tmp_path):
    for key in ("gone", "kept"):
        archive = open_archive(tmp_path)
        archive.apply(DOCUMENTS, [(f"review:{key}", ReviewDocument(id=key))])
        archive.commit()
        archive.drop_old_files(force=True)
        archive.flush()
        archive.store.wipe()
        archive.close()
        (next(tmp_path.glob("reviews/*")) / f"{key}.txt").touch()
    assert select(tmp_path, "reviews", "id") == [("kept",)]
    assert len(list(tmp_path.glob("reviews/*/*.txt"))) == 2


def test_files_stay_until_the_topics_hold_nearly_all_of_their_records(tmp_path):
    def read(count):
        archive = open_archive(tmp_path, flush_seconds=0)
        archive.apply(DOCUMENTS, [(f"review:{n}", ReviewDocument(id=str(n))) for n in range(count)])
        archive.commit()
        archive.maintain()
        return archive

    first = read(100)
    first.store.wipe()
    first.close()
    for count in (0, 50, 89):  # as a restore comes in; each run starts where the last was refused
        with closing(read(count)) as archive, pytest.raises(MolvaError, match=f"Kafka lacks {100 - count} of them"):
            archive.drop_old_files()
        assert len(select(tmp_path, "reviews", "id")) == 100
    with closing(read(95)) as archive:
        archive.drop_old_files()
        archive.flush()
    assert len(select(tmp_path, "reviews", "id")) == 95


def test_an_archive_with_the_columns_of_another_release_is_written_again_unasked(live, tmp_path, monkeypatch):
    live.publish("reviews", [{"id": "r", "text": "Good tea", "object": {"name": "Köşe"}, "size": 2}])
    live.settle()
    with monkeypatch.context() as earlier:
        schema = files.LAYOUTS["reviews"].schema
        as_json = schema.set(schema.get_field_index("object"), pyarrow.field("object", pyarrow.string()))
        earlier.setattr(files.LAYOUTS["reviews"], "schema", as_json)
        earlier.setattr(ArchiveSink, "layout", 1)
        catch_up(live.settings, tmp_path / "archive")
    assert select(tmp_path / "archive", "reviews", "typeof(object)") == [("VARCHAR",)]
    catch_up(live.settings, tmp_path / "archive")
    assert select(tmp_path / "archive", "reviews", "object.name, attributes['size']") == [("Köşe", "2")]

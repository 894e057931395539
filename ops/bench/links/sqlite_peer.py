"""The peer: one indexed SQLite table that does the same work."""

import sqlite3
from pathlib import Path

from ops.bench.links.web import Batch
from sinks.links.sources import SiteCache

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF; -- RocksDB does not sync its log either
PRAGMA cache_size = -524288; -- the 512 MB that the default budget gives RocksDB
PRAGMA wal_autocheckpoint = 100000;
CREATE TABLE links (site TEXT, outside INTEGER, target TEXT, source TEXT, anchor TEXT, rel TEXT);
CREATE INDEX by_target ON links (site, outside, target);
CREATE INDEX by_source ON links (source);
"""


class SqliteLinks:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._db, self._sites = sqlite3.connect(folder / "links.db"), SiteCache()
        self._db.executescript(_SCHEMA)

    def write(self, batch: Batch) -> None:
        sites, rows = self._sites, []
        for source, links in batch:
            home = sites[source.split("/", 3)[2]]
            rows += [
                (site := sites[link.target.split("/", 3)[2]], site != home, link.target, source, link.anchor, link.rel)
                for link in dict.fromkeys(links)
                if link.target != source
            ]
        with self._db:
            self._db.executemany("DELETE FROM links WHERE source = ?", [(source,) for source, _ in batch])
            self._db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", rows)

    def rest(self) -> None:
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def read(self, site: str) -> list[tuple[str, str, str, str]]:
        query = "SELECT source, target, anchor, rel FROM links WHERE site = ? AND outside = 1"
        return self._db.execute(query, (site,)).fetchall()

    def count(self) -> int:
        return int(self._db.execute("SELECT max(rowid) FROM links").fetchone()[0])  # no source comes twice

    def close(self) -> None:
        self._db.close()

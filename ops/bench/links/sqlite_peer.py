"""The peer: an SQLite table that is clustered by target.

To replace a page's links it keeps one compressed row for each source, as Molva does. An index by source would repeat
every column. It keeps no counts and no referring sites.
"""

import sqlite3
from pathlib import Path

from ops.bench.links.web import Batch
from sinks.links.compression import zstd
from sinks.links.sources import SiteCache, links_of
from topics.internal.links import Link

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF; -- RocksDB does not sync its log either
PRAGMA cache_size = -524288; -- the 512 MB that the default budget gives RocksDB
PRAGMA wal_autocheckpoint = 100000;
CREATE TABLE links (
    site TEXT, outside INTEGER, target TEXT, source TEXT, anchor TEXT, rel TEXT,
    PRIMARY KEY (site, outside, target, source, anchor, rel)
) WITHOUT ROWID;
CREATE TABLE sources (source TEXT PRIMARY KEY, links BLOB);
"""
_DELETE = "DELETE FROM links WHERE (site, outside, target, source, anchor, rel) = (?, ?, ?, ?, ?, ?)"

Row = tuple[str, bool, str, str, str, str]


class SqliteLinks:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._db, self._sites = sqlite3.connect(folder / "links.db"), SiteCache()
        self._db.executescript(_SCHEMA)

    def write(self, batch: Batch) -> None:
        added, removed = list[Row](), list[Row]()
        with self._db:
            for source, given in dict(batch).items():
                for (old,) in self._db.execute("SELECT links FROM sources WHERE source = ?", (source,)).fetchall():
                    removed += self._rows(source, links_of(old))
                links = list(dict.fromkeys(given))
                text = "\0".join([f"{link.target}\0{link.anchor}\0{link.rel}" for link in links])
                self._db.execute("REPLACE INTO sources VALUES (?, ?)", (source, text and zstd.compress(text.encode())))
                added += self._rows(source, links)
            self._db.executemany(_DELETE, removed)
            self._db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", sorted(added))

    def _rows(self, source: str, links: list[Link]) -> list[Row]:
        sites = self._sites
        home = sites[source.split("/", 3)[2]]
        return [
            (site := sites[link.target.split("/", 3)[2]], site != home, link.target, source, link.anchor, link.rel)
            for link in links
            if link.target != source
        ]

    def rest(self) -> None:
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def read(self, site: str) -> list[tuple[str, str, str, str]]:
        query = "SELECT source, target, anchor, rel FROM links WHERE site = ? AND outside = 1"
        return self._db.execute(query, (site,)).fetchall()

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM links").fetchone()[0])

    def close(self) -> None:
        self._db.close()

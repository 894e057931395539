"""Raw responses, kept in WARC files that roll over by size and by age, and then expire."""

import io
import logging
import re
import secrets
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from processors.state.settings import StorageSettings
from streams.fetcher.download import Response, user_agent
from streams.fetcher.settings import CrawlSettings
from topics.settings import Settings

log = logging.getLogger(__name__)

_DAY = 24 * 3600
_FILE_SECONDS = _DAY / 2  # a file expires whole, so its first record is kept this much longer than its last
_OWN_NAME = re.compile(r"molva-\d{20}-[0-9a-f]{6}\.warc\.gz").fullmatch


class WarcFolder:
    """Writes WARC files. Each record is its own gzip member, so a crash can damage only a file's last record."""

    def __init__(self, folder: Path, file_bytes: int, software: str, days: float = 0) -> None:
        """With no `days`, files are kept for ever."""
        self._folder, self._file_bytes, self._software = folder, file_bytes, software
        self._path: Path | None = None
        self._size, self._begun, self._lock = 0, 0.0, threading.Lock()
        self._days, self._marker = days, folder / ".expiring-since"

    def write(self, url: str, answer: Response) -> None:
        body, writer = answer.body or b"", BufferWARCWriter(gzip=True, warc_version="1.1")
        # The body is stored as it was sent, but for its chunking.
        headers = [(name, value) for name, value in answer.raw_headers if name.lower() != "transfer-encoding"]
        record = writer.create_warc_record(
            url,
            "response",
            io.BytesIO(body),
            len(body),
            warc_headers_dict={"WARC-Date": answer.fetched_at},
            http_headers=StatusAndHeaders(answer.status_line, headers, "HTTP/1.1"),
        )
        writer.write_record(record)
        with self._lock:
            path, self._path = self._path, None  # after a failed write, a new file is begun
            data = writer.get_contents()
            full = self._size >= self._file_bytes or time.time() - self._begun >= _FILE_SECONDS
            if path is None or full or not path.exists():
                path = self._folder / f"molva-{datetime.now(UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(3)}.warc.gz"
                self._folder.mkdir(parents=True, exist_ok=True)
                if self._days:
                    self._expiring_since()
                data, self._size, self._begun = self._opening(path.name) + data, 0, time.time()
            with path.open("ab") as file:
                self._size += file.write(data)
            self._path = path

    def expire(self) -> None:
        """Remove the files that were last written `days` ago. Older ones count from when expiry was turned on."""
        if not self._days:
            self._marker.unlink(missing_ok=True)
        elif files := [path for path in self._folder.glob("*") if _OWN_NAME(path.name)]:
            since, cutoff = self._expiring_since(), time.time() - self._days * _DAY
            for path in files:
                with suppress(FileNotFoundError):  # workers may share the folder
                    if max(path.stat().st_mtime, since) < cutoff:
                        path.unlink()

    def _expiring_since(self) -> float:
        if not self._marker.exists():
            self._marker.touch()
            if any(_OWN_NAME(path.name) for path in self._folder.iterdir()):
                log.warning(
                    "The WARC files in %s will be removed in %g days; crawl.warc_days = 0 keeps them.",
                    self._folder,
                    self._days,
                )
        return self._marker.stat().st_mtime

    def _opening(self, name: str) -> bytes:
        writer = BufferWARCWriter(gzip=True, warc_version="1.1")
        writer.write_record(writer.create_warcinfo_record(name, {"software": self._software, "robots": "obey"}))
        return bytes(writer.get_contents())


def warc_folder(settings: Settings) -> WarcFolder:
    crawl = settings.get(CrawlSettings)
    folder = Path(crawl.warc_folder or Path(settings.get(StorageSettings).data, "warc"))
    return WarcFolder(folder, crawl.warc_bytes, user_agent(crawl), crawl.warc_days)

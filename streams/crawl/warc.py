"""Raw answers, kept as WARC files that roll over by size."""

import io
import secrets
import threading
from datetime import UTC, datetime
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from streams.crawl.download import Answer


class WarcFolder:
    """Each record is a gzip member of its own and a file is never reopened, so a crash can cost only its last."""

    def __init__(self, folder: Path, file_bytes: int, software: str) -> None:
        self._folder, self._file_bytes, self._software = folder, file_bytes, software
        self._path: Path | None = None
        self._size, self._lock = 0, threading.Lock()

    def write(self, url: str, answer: Answer) -> None:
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
            if path is None or self._size >= self._file_bytes or not path.exists():
                path = self._folder / f"molva-{datetime.now(UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(3)}.warc.gz"
                self._folder.mkdir(parents=True, exist_ok=True)
                data, self._size = self._opening(path.name) + data, 0
            with path.open("ab") as file:
                self._size += file.write(data)
            self._path = path

    def _opening(self, name: str) -> bytes:
        writer = BufferWARCWriter(gzip=True, warc_version="1.1")
        writer.write_record(writer.create_warcinfo_record(name, {"software": self._software, "robots": "obey"}))
        return bytes(writer.get_contents())

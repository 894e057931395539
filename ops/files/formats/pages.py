"""Page events from WARC files and from saved HTML."""

import base64
import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

from ops.files.formats.opening import files_in, head_of
from processors.crawl.compression import inflate
from topics.errors import Refused
from topics.pages import MAX_PAGE_BYTES
from topics.validation.fields import iso
from topics.validation.page_ids import normalize_url

_HTML = re.compile(r"\.(x?html?|shtml)(\.gz|[?@].*)?$", re.IGNORECASE)
_WARC = re.compile(r"\.warc(\.gz)?$", re.IGNORECASE)
_HTML_START = re.compile(rb"[\xef\xbb\xbf\s]*<")
_HTML_TAG = re.compile(rb"<(!doctype\s+html|html|head|body|meta|title|div|p|h1)[\s>]", re.IGNORECASE)
_OTHER_MARKUP = re.compile(rb"<(svg|rss|feed|rdf:RDF|urlset|sitemapindex|\?php)\s")
_HOST = re.compile(r"([\w-]+\.)+([^\W\d]{2,}|\d{1,3})(:\d+)?")
_SAVED_FROM = re.compile(rb"<!--\s*saved from url=\(\d+\)(\S+)")
_UNKNOWN_HOST = "saved.invalid"


class Rejections(Protocol):
    def add(self, path: str, line: int, reason: str) -> None: ...


def is_page_source(path: str) -> bool:
    """Whether the path is a folder, a WARC file or a saved page, rather than a file of rows."""
    if path != "-" and Path(path).is_dir():
        return not (Path(path, "_SUCCESS").exists() or next(Path(path).glob("*.parquet"), None))
    return bool(_WARC.search(path) or _HTML.search(path))


def _holds_pages(file: Path) -> bool:
    """A mirror names a file after its URL, as in `item/123`, so its content must tell. `.orig` is wget's backup."""
    if _WARC.search(file.name) or _HTML.search(file.name) or file.suffix == ".orig":
        return file.suffix != ".orig"
    head = head_of(file)
    tag = _HTML_START.match(head) and _HTML_TAG.search(head)
    return bool(tag and not _OTHER_MARKUP.search(head, 0, tag.start()))


def is_warc(path: str) -> bool:
    return bool(_WARC.search(path))


def read_pages(path: str, rejections: Rejections) -> Iterator[tuple[int, dict[str, Any]]]:
    """Numbered page events, ready to be sent as JSON."""
    return enumerate((event for _, event in read_named_pages(path, rejections)), 1)


def read_named_pages(path: str, rejections: Rejections) -> Iterator[tuple[str, dict[str, Any]]]:
    """Page events, each with the file that it came from. A file that is named itself may have any ending."""
    root = Path(path)
    if root.is_dir():
        every = files_in(root)
        found = list(filter(_holds_pages, every))
        if len(found) < len(every):
            print(f"{path}: passing over {len(every) - len(found)} files that are not HTML or WARC", file=sys.stderr)
        files = [(str(file), (root.resolve().name, *file.relative_to(root).parts)) for file in found]
    else:
        files = [(path, ("", root.name))]
    for file, parts in files:
        if is_warc(file):
            yield from ((file, event) for event in _read_warc(file, rejections))
            continue
        try:
            body = read_saved(file)
        except Refused as refusal:
            rejections.add(file, 1, f"{refusal.reason}: {refusal.detail}")
        else:
            saved_at = iso(datetime.fromtimestamp(Path(file).stat().st_mtime, UTC))
            yield file, {"url": _address(body, parts), "body_base64": _encode(body), "fetched_at": saved_at}


def read_saved(path: str) -> bytes:
    """The bytes of a saved page, which may be gzipped."""
    with Path(path).open("rb") as file:
        try:
            body = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(MAX_PAGE_BYTES + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise Refused("unreadable", f"the gzip data is damaged: {error}") from None
    if len(body) > MAX_PAGE_BYTES:
        raise Refused("too_large", f"the page has more than {MAX_PAGE_BYTES} bytes")
    if not body:
        raise Refused("empty", "the file is empty")
    return body


def _address(body: bytes, parts: tuple[str, ...]) -> str:
    """A saved page's URL: from the browser's comment, from a mirror's folder names, or else on a reserved domain."""
    if (note := _SAVED_FROM.search(body, 0, 2048)) and (url := normalize_url(note[1].decode(errors="replace"))):
        return url
    start = next((n for n, part in enumerate(parts[:-1][:2]) if _HOST.fullmatch(part)), None)
    path = "/".join(parts[(start or 0) + 1 :]).removesuffix(".gz")
    path = quote(path, safe="/?=&+,;:@", errors="surrogateescape")
    mirrored = None if start is None else normalize_url(f"https://{parts[start]}/{path}")
    return mirrored or f"https://{_UNKNOWN_HOST}/{path}"


def _read_warc(path: str, rejections: Rejections) -> Iterator[dict[str, Any]]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    number = 0
    with Path(path).open("rb") as file:
        # Unzipping here reads a file that was compressed whole as well as one compressed record by record.
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            for number, record in enumerate(ArchiveIterator(_Unbuffered(stream)), 1):
                try:
                    if event := _event(record):
                        yield event
                except Refused as refusal:
                    rejections.add(path, number, f"{refusal.reason}: {refusal.detail}")
        except (ArchiveLoadFailed, gzip.BadGzipFile, zlib.error, _CutShort) as error:
            rejections.add(path, number + 1, f"unreadable: the WARC file is damaged from here on: {str(error)[:80]}")


class _CutShort(Exception):
    """Raised in place of EOFError, which warcio takes for a clean end."""


class _Unbuffered:
    """A reader that never reads ahead, so that every record before a damaged one is still delivered."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.tell = stream, stream.tell

    def read(self, size: int = -1) -> bytes:
        try:
            data: bytes = self._stream.read1(size)
        except EOFError:
            raise _CutShort("it ends within a record") from None
        return data


def _event(record: Any) -> dict[str, Any] | None:
    """None for a record that says nothing about a page, such as a request, an image or a redirect."""
    head, http = record.rec_headers, record.http_headers
    url = (head.get_header("WARC-Target-URI") or "").strip("<>")
    if record.rec_type not in ("response", "resource") or not normalize_url(url):
        return None
    status = http.get_statuscode() if http else "200"
    content_type = (http or head).get_header("Content-Type") or ""
    event = {"url": url, "fetched_at": head.get_header("WARC-Date")}
    if status in ("404", "410"):
        return event | {"status": int(status)}
    if status not in ("200", "203") or not re.search("html|json|^$", content_type, re.IGNORECASE):
        return None
    coding = (http.get_header("Content-Encoding") or "").strip().lower() if http else ""
    if coding in ("br", "zstd"):  # warcio unpacks only gzip and deflate
        http.remove_header("Content-Encoding")
    body = record.content_stream().read(MAX_PAGE_BYTES + 1)
    if len(body) > MAX_PAGE_BYTES:
        raise Refused("too_large", f"{url} has more than {MAX_PAGE_BYTES} bytes")
    record.raw_stream.read(2**16)
    if record.raw_stream.limit > 0 or head.get_header("WARC-Truncated"):
        raise Refused("truncated", f"the record of {url} is cut short")
    if coding in ("br", "zstd") and not body.lstrip().startswith((b"<", b'{"')):  # browsers' archives unpack it
        body = inflate(body, coding, MAX_PAGE_BYTES)
    return event | {"body_base64": _encode(body), "content_type": content_type} if body else None


def _encode(body: bytes) -> str:
    return base64.b64encode(body).decode()

"""Backups: the newest version of every record and decision, as gzipped NDJSON."""

import gzip
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import msgspec

from ops.recovery.truth import in_chunks, open_truth, require_empty
from streams.scratch import scratch_folder
from topics.errors import MolvaError
from topics.events import Change
from topics.fields import iso
from topics.packing import FORMAT, check_format
from topics.provision import ensure_topics
from topics.publisher import Publisher
from topics.settings import KafkaSettings


class _Header(msgspec.Struct):
    molva_backup: int  # the format
    time: str


class _Footer(msgspec.Struct):
    changes: int


def back_up(kafka: KafkaSettings, path: Path, scratch: str | None = None) -> Counter[str]:
    """It holds all that was accepted before the call, whether or not a worker has read it."""
    with open_truth(kafka, scratch) as truth:
        return write_backup(path, chain(truth.changes(), truth.unread()))


def restore(kafka: KafkaSettings, path: Path, *, merge: bool = False) -> Counter[str]:
    counts = Counter(_sort_of(change) for change in read_backup(path))  # nothing is sent from a damaged file
    ensure_topics(kafka)
    if not merge:
        require_empty(kafka)
    publisher = Publisher(kafka, timeout=120)
    for _, messages in in_chunks(read_backup(path), kafka.partitions):
        publisher.send(messages)
    return counts


def write_backup(path: Path, changes: Iterable[Change]) -> Counter[str]:
    """The file appears only once it is whole."""
    if path.is_dir():
        raise MolvaError(f"{path} is a folder; name the file to write.")
    with scratch_folder("backup", path.parent) as folder:
        return _write_whole(path, folder / "draft", changes)


def _write_whole(path: Path, draft: Path, changes: Iterable[Change]) -> Counter[str]:
    counts = Counter[str]()
    try:
        draft.touch(0o600)
        with draft.open("wb") as raw:
            with gzip.GzipFile("", "wb", 3, raw) as file:
                file.write(_line(_Header(FORMAT, iso(datetime.now(UTC)))))
                for change in changes:
                    file.write(_line(change))
                    counts[_sort_of(change)] += 1
                file.write(_line(_Footer(counts.total())))
            raw.flush()
            os.fsync(raw.fileno())
        draft.replace(path)
    except OSError as error:
        raise MolvaError(f"{path} cannot be written: {error.strerror}.") from None
    return counts


def read_backup(path: Path) -> Iterator[Change]:
    decode, count = msgspec.json.Decoder(Change).decode, 0
    try:
        with gzip.open(path) as file:
            check_format(msgspec.json.decode(file.readline(4096), type=_Header).molva_backup, str(path))
            while (line := file.readline()).startswith(b"["):
                count += 1
                yield decode(line)
            # Reading on to the end has gzip check its sum.
            if msgspec.json.decode(line, type=_Footer).changes != count or file.read(1):
                raise EOFError("lines are missing")
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MolvaError(f"{path} is not a whole Molva backup (line {count + 1}: {error}).") from None


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[sort]} {sort}s" for sort in ("review", "page", "object", "decision", "delete"))


def _sort_of(change: Change) -> str:
    return "delete" if change.record is None else change.kind


def _line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"

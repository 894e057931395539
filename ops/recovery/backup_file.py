"""The backup file: gzipped NDJSON with a header, a line for each version of a record or decision, and a footer."""

import gzip
import heapq
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from processors.records.erasures import with_postdating
from processors.state.disk import sync
from streams.recovery.scratch import scratch_folder
from topics.errors import MolvaError
from topics.events import Change
from topics.internal.crawls import CrawlStatus
from topics.packing import FORMAT, check_format, digest
from topics.validation.fields import iso

_SAMPLE = 100_000  # records of an earlier backup that are looked for in the one that replaces it


class _Header(msgspec.Struct):
    molva_backup: int  # the format
    time: str


class Footer(msgspec.Struct):
    changes: int
    unread: int = 0  # the last of the changes, which no worker had read, and which may yet become dead letters
    crawls: list[CrawlStatus] | None = None  # None in a backup of format 1, which kept none


class _NotWhole(MolvaError):
    pass


class BackupFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.footer = Footer(0)  # known once `changes` has been read to its end

    def changes(self) -> Iterator[Change]:
        decode, count, now_ms = msgspec.json.Decoder(Change).decode, 0, time.time_ns() // 10**6
        try:
            with gzip.open(self.path) as file:
                check_format(msgspec.json.decode(file.readline(4096), type=_Header).molva_backup, str(self.path))
                while (line := file.readline()).startswith(b"["):
                    count += 1
                    yield with_postdating(decode(line), now_ms)
                # Reading on to the end has gzip check its sum.
                if (footer := msgspec.json.decode(line, type=Footer)).changes != count or file.read(1):
                    raise EOFError("lines are missing")
        except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise _NotWhole(f"{self.path} is not a whole Molva backup (line {count + 1}: {error}).") from None
        self.footer = footer

    def write(
        self,
        changes: Iterable[Change],
        unread: Iterable[Change] = (),
        crawls: Callable[[], list[CrawlStatus]] = list,
        *,
        force: bool = False,
    ) -> Counter[str]:
        """The file appears only once it is whole. Unless forced, it replaces no backup that has records it lacks.

        Deletes are remembered for ever, so a later backup of the same data has a line for every record of an earlier.
        """
        if self.path.is_dir():
            raise MolvaError(f"{self.path} is a folder; name the file to write.")
        missing = self._sample() if self.path.exists() and not force else set()
        sampled, counts = len(missing), Counter[str]()
        with scratch_folder("backup", self.path.parent) as folder:
            try:
                with gzip.GzipFile(draft := folder / "draft", "wb", 3) as file:

                    def copy(some: Iterable[Change]) -> int:
                        for change in some:
                            file.write(_line(change))
                            counts[sort_of(change)] += 1
                            missing.discard(digest(change.key.encode()))
                        return counts.total()

                    file.write(_line(_Header(FORMAT, iso(datetime.now(UTC)))))
                    settled, total = copy(changes), copy(unread)
                    self.footer = Footer(total, total - settled, crawls())
                    file.write(_line(self.footer))
                if missing:
                    raise MolvaError(
                        f"{self.path} is unchanged, as it may be the last copy of its records: the new backup lacks "
                        f"{len(missing)} of the {sampled} that were looked for. `molva restore {self.path} --merge` "
                        "brings them back. Or name another file, or pass --force."
                    )
                draft.chmod(0o600)
                sync(draft)
                draft.replace(self.path)
                sync(self.path.parent)
            except OSError as error:
                raise MolvaError(f"{self.path} cannot be written: {error.strerror}.") from None
        return counts

    def _sample(self) -> set[int]:
        """Digests of the keys of some of the file's records; of all, if there are few. A damaged file gives a part."""

        def keys() -> Iterator[tuple[int, int]]:
            with suppress(_NotWhole):
                for line, change in enumerate(self.changes()):
                    yield digest(change.key.encode()), line

        least, footer = heapq.nsmallest(_SAMPLE, keys()), self.footer
        return {key for key, line in least if not footer.unread or line < footer.changes - footer.unread}


def sort_of(change: Change) -> str:
    return "delete" if change.record is None else change.kind


def _line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"

"""Opening a file or standard input, gzipped or not, so that its first bytes can be looked at."""

import gzip
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any


class Input(io.RawIOBase):
    """A stream whose first bytes can be inspected in `head`, and are still returned by reads."""

    def __init__(self, stream: Any, size: int = 0) -> None:
        self.head: bytes = stream.read(4096)
        self._stream, self._size, self._position = stream, size, 0
        self._packed = self

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[self._position : self._position + len(buffer)] or self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def unpacked(self) -> "Input":
        inner = Input(gzip.GzipFile(fileobj=io.BufferedReader(self)))
        inner._packed = self
        return inner

    @property
    def share_read(self) -> float | None:
        """None where the size is unknown, or the file is not read from start to end."""
        packed = self._packed
        return packed._position / packed._size if packed._size and packed._position else None

    @contextmanager
    def seekable_copy(self) -> Iterator[IO[bytes]]:
        """A seekable file with the same content, for workbooks and Parquet, which keep their index at the end."""
        if self._size:
            self._stream.seek(0)
            yield self._stream
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(self, copy)
                copy.seek(0)
                yield copy


@contextmanager
def open_input(path: str) -> Iterator[Input]:
    with ExitStack() as stack:
        if path == "-":
            opened = Input(sys.stdin.buffer)
        else:
            file = stack.enter_context(Path(path).open("rb"))
            opened = Input(file, os.fstat(file.fileno()).st_size if file.seekable() else 0)
        yield opened.unpacked() if opened.head.startswith(b"\x1f\x8b") else opened


def files_in(folder: Path) -> list[Path]:
    """All files under a folder, but for hidden ones."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def parts_of(folder: Path) -> list[Path]:
    """The Parquet files of a table that is a folder. Spark marks what is no part of it with an underscore."""
    named = ((path, path.relative_to(folder).parts) for path in files_in(folder))
    kept = (path for path, parts in named if not any(part.startswith("_") and "=" not in part for part in parts))
    return [path for path in kept if head_of(path).startswith(b"PAR1")]


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)

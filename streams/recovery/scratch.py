"""Working folders that do not outlive their process. They hold review text, which no later erasure would reach."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from topics.errors import MolvaError

_MARKER = ".molva-scratch"

# Its input ends when its parent does, even by `kill -9`. It then gives the parent's other children a second to end.
_REMOVER = 'read line || sleep 1; rm -rf -- "$0"'


@contextmanager
def scratch_folder(purpose: str, parent: str | Path | None = None) -> Iterator[Path]:
    """A private folder in `parent`, or else in $TMPDIR, that is removed however this process ends."""
    remove_abandoned(parent)
    try:
        folder = Path(tempfile.mkdtemp(prefix=f"molva-{purpose}-", dir=parent)).absolute()
    except OSError as error:
        raise MolvaError(f"No working folder can be made in {parent or '$TMPDIR'}: {error.strerror}.") from None
    remover = subprocess.Popen(["/bin/sh", "-c", _REMOVER, folder], stdin=subprocess.PIPE, start_new_session=True)
    try:
        with _locked(folder, fcntl.LOCK_EX):
            (folder / _MARKER).touch()
            yield folder
    finally:
        remover.communicate(b"\n")


def remove_abandoned(parent: str | Path | None = None) -> None:
    """Remove the folders that a power cut or the end of a container left behind. One in use is locked."""
    for folder in Path(parent or tempfile.gettempdir()).glob("molva-*"):
        with suppress(OSError):
            if (folder / _MARKER).exists():
                with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, operation: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)

"""A copy of a replica's tables, from which another can start without reading the topics from their beginning."""

import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from processors.state.format_stamp import check_formats
from processors.state.store import Store
from topics.errors import MolvaError

_LAST = "complete"  # a tar stream that is cut between two files would look whole


def write_checkpoint(stores: Sequence[Store], output: IO[bytes]) -> None:
    """Each store holds its own offsets, so they need not be copied at one instant."""
    # Without `dereference`, a file that reuses a deleted one's inode would be stored as a link to it.
    with tarfile.open(fileobj=output, mode="w|", bufsize=2**20, dereference=True) as archive:
        for store in stores:
            # Beside the store, so that RocksDB links its files and copies none.
            with tempfile.TemporaryDirectory(prefix=".checkpoint-", dir=store.path.parent) as scratch:
                store.copy_to(copy := Path(scratch, "copy"))
                archive.add(copy, store.path.name)
        archive.addfile(tarfile.TarInfo(_LAST))


def read_checkpoint(source: IO[bytes], folder: Path) -> None:
    """Fill the empty or absent folder of a replica's sinks, wholly or not at all."""
    draft = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        with tarfile.open(fileobj=source, mode="r|*") as archive:
            for member in archive:
                _extract(archive, member, draft)
        if not (draft / _LAST).exists():
            raise tarfile.ReadError("its end is missing")
        check_formats(draft)
        (draft / _LAST).unlink()
        draft.replace(folder)
    except tarfile.TarError as error:
        raise MolvaError(f"The checkpoint is damaged: {error}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """A checkpoint holds only folders and plain files. tarfile's own filter for that needs Python 3.11.4."""
    name = Path(member.name)
    if name.is_absolute() or ".." in name.parts or not (member.isdir() or member.isfile()):
        raise tarfile.ExtractError(f"{member.name!r} is not a plain file or folder within it")
    (folder / name if member.isdir() else folder / name.parent).mkdir(parents=True, exist_ok=True)
    if content := archive.extractfile(member):
        with (folder / name).open("wb") as file:
            shutil.copyfileobj(content, file, 2**20)

"""Telling whether a stage's stored conclusions come from the code and data files of this release."""

from functools import cache
from pathlib import Path

import processors
from streams.stage import Stage
from topics.packing import digest, pack


def revision_of(stage: Stage) -> bytes | None:
    """A digest of the stage's revision number and data files, or None for a stage that declares neither."""
    return _digest(stage.revision, stage.data_folders) if stage.revision or stage.data_folders else None


@cache
def _digest(revision: int, folders: tuple[str, ...]) -> bytes:
    root = Path(processors.__file__).parent
    files = sorted(path for folder in folders for path in (root / folder).rglob("*") if _is_data(path))
    return digest(pack([revision, [digest(path.read_bytes()) for path in files]])).to_bytes(8)


def _is_data(path: Path) -> bool:
    return path.is_file() and path.suffix != ".py" and "__pycache__" not in path.parts

"""How much of an index is held in memory."""

import math
import mmap
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from processors.text.tokens import Array

_ZEROS = memoryview(bytes(2**20))


class MemoryBudget(NamedTuple):
    """The index's shares of the memory budget, in proportion to that of the tables."""

    tables_mb: float = 512
    folder: Path | None = None  # for what does not fit; the system's own by default

    @property
    def cache_bytes(self) -> float:
        return self.tables_mb * 2**20 / 4

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """A large array lies in a nameless file, whose pages the system takes back when it needs them."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if size <= self.tables_mb * 2**20 / 32:
            return np.zeros(shape, dtype)
        with tempfile.TemporaryFile(dir=self.folder) as file:
            # Written out, so that a full disk is an error here and no signal at some later write.
            file.writelines(_ZEROS[: size - start] for start in range(0, size, len(_ZEROS)))
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), size), dtype).reshape(shape)

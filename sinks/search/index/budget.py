"""The search index's memory budget."""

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
    """Sizes the postings cache and the doc values in proportion to RocksDB's memory, `tables_mb`."""

    tables_mb: float = 512
    folder: Path | None = None  # for memory-mapped arrays; the system's temporary folder by default

    @property
    def cache_bytes(self) -> float:
        return self.tables_mb * 2**20 / 4

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Allocate an array. A large one is mapped from a temporary file, so that the OS can page it out."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if size <= self.tables_mb * 2**20 / 32:
            return np.zeros(shape, dtype)
        with tempfile.TemporaryFile(dir=self.folder) as file:
            # Not a sparse file, so that a full disk raises here instead of causing SIGBUS at a later write.
            file.writelines(_ZEROS[: size - start] for start in range(0, size, len(_ZEROS)))
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), size), dtype).reshape(shape)

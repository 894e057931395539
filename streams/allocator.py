"""Keeping a process's size near what it uses.

glibc gives threads up to eight heaps a core, and each keeps the most that it ever held. RocksDB's buffers and the
batches pass through all of them in turn. With another C library only collect_seldom() does anything.
"""

import ctypes
import gc
import platform

import psutil

_M_ARENA_MAX, _HEAPS = -8, 2
_GROWTH_BYTES = 32 * 2**20

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_heaps() -> None:
    """Call it before threads start."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, _HEAPS)


class Trimmer:
    """Gives free pages back to the system, whenever the process has grown."""

    def __init__(self) -> None:
        self._process, self._size = psutil.Process(), 0

    def __call__(self) -> int:
        """Returns the resident bytes that are left."""
        size = self._resident()
        if _glibc and size > self._size + _GROWTH_BYTES:
            _glibc.malloc_trim(0)
            self._size = size = self._resident()
        return size

    def _resident(self) -> int:
        """Without the pages of mapped files, which the system takes back as it needs them."""
        memory = self._process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)


def collect_seldom() -> None:
    """A batch makes many thousands of objects with no cycles among them, and the collector would keep walking them."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)

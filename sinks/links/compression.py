"""zstd for any thread: its contexts are costly to make and cannot be shared."""

import threading

import zstandard


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


zstd = _Contexts()

"""zstd with one context for each thread, since contexts are costly to make and not thread-safe."""

import threading

import zstandard


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


zstd = _Contexts()

import psutil
import pytest

from streams import allocator


@pytest.mark.skipif(not allocator._glibc, reason="needs glibc")
def test_freed_memory_between_live_blocks_goes_back_to_the_system():
    blocks = [b"x" * (60_000 + n % 2) for n in range(4000)]
    blocks = blocks[::20]
    before = psutil.Process().memory_info().rss
    allocator.Trimmer()()
    assert psutil.Process().memory_info().rss < before - 20 * 2**20

"""How RocksDB is tuned, and how the stores of a process share its memory."""

from functools import cache

import rocksdict


def rocksdb_options(tables_mb: int) -> rocksdict.Options:
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_block_cache(_cache(tables_mb))
    blocks.set_bloom_filter(14, False)  # a review looks up dozens of new keys, and each false hit reads the disk
    blocks.set_block_size(16 * 1024)
    blocks.set_cache_index_and_filter_blocks(True)  # outside the cache they would grow with the data
    blocks.set_pin_l0_filter_and_index_blocks_in_cache(True)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(max(4, tables_mb // 16) * 2**20)
    options.set_level_zero_file_num_compaction_trigger(8)  # keys are scattered, so each compaction rewrites a level
    options.set_memtable_prefix_bloom_ratio(0.02)  # most keys that a batch looks up are new
    options.set_memtable_whole_key_filtering(True)
    options.set_write_buffer_manager(_write_buffers(tables_mb))
    options.set_keep_log_file_num(2)
    return options


@cache
def _cache(tables_mb: int) -> rocksdict.Cache:
    """The LRU cache's shards are too small for the filter of a large file. 0 lets it find the size of its entries."""
    return rocksdict.Cache.new_hyper_clock_cache(tables_mb * 2**19, 0)


@cache
def _write_buffers(tables_mb: int) -> rocksdict.WriteBufferManager:
    """One budget for all stores, however many partitions the process is given."""
    return rocksdict.WriteBufferManager(tables_mb * 2**19, False)

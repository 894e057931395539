"""The inverted index: immutable segments of postings in RocksDB, and columns of values in memory."""

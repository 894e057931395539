"""The inverted index: immutable segments of postings in RocksDB, and doc values in memory."""

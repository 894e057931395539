"""The inverted index: immutable segments of postings in RocksDB, and doc values of values in memory."""

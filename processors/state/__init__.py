"""Where state is kept: ordered tables, and the RocksDB store under them."""

"""What is kept, and who reads it: the RocksDB tables and the query service."""

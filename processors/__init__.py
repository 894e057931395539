"""What is computed: pure logic, with no Kafka, HTTP, RocksDB or clock."""

"""A one-node Apache Kafka on loopback."""

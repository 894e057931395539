"""Talking to Kafka: clients, provisioning, publishing and settling."""

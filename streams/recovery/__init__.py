"""Reading state back out of Kafka, and mending it after a loss."""

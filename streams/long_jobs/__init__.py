"""Running the long jobs on Kafka: the worker that owns one, and the process that it starts for each request."""

"""The sinks that feed OpenSearch from the workers, and how a query service follows them."""

"""The backend for more than one machine: workers feed OpenSearch, and the query service reads it."""

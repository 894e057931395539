"""Running a query plan on OpenSearch. Molva analyses all text itself, so both stores match the same words."""

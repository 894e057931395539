"""The priority and the default country of each source."""

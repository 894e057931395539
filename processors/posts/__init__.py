"""Reviews that users post: mappings from a site's own fields, and erasure."""

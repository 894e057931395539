"""One module per kind of object, with its MATCHER. A kind that has none is matched as products are."""

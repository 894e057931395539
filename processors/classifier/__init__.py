"""A linear classifier of texts, on which the sentiment and spam models are built."""

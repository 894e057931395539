"""Whether a review deserves to be published."""

"""Text, links and reviews out of a page."""

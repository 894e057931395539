"""Ranks from the link graph: importance, topics, trust and link farms."""

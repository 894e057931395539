"""Moderation queues, groups of duplicates, and authors' own reviews."""

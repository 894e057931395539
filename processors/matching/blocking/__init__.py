"""Blocking: finding the pairs of records that are worth comparing."""

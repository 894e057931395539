"""Rank generations: building one from the link tables, and serving it."""

"""Counting votes into the rating of each cluster."""

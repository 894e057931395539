"""Fetching pages over HTTP for the crawl stage."""

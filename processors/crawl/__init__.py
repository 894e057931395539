"""Crawl policy: what to fetch, when, and what to do with a response."""

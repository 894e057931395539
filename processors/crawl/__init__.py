"""Crawl policy: what to fetch, when, and what an answer means."""

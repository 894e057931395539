"""The routes. Every module here is loaded, and lists its own in ROUTES."""

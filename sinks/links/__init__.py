"""The reverse-link table."""

"""The reverse link table: links by target, in a log-structured merge tree of compressed runs."""

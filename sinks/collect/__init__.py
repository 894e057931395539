"""What the query service knows of crawls and wrappers."""

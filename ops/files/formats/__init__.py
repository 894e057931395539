"""From a file's bytes to its rows, a module for each format."""

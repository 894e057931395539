"""From a request's bytes to arguments, and from a result to a response."""

"""From a query's text and parameters to its hits."""

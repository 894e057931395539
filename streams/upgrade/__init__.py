"""Moving a cluster from format 1 to format 2."""

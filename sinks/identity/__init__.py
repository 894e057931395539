"""Source records, uncertain pairs, decisions on pairs, rule sets and clustering runs."""

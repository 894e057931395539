"""Words, terms and languages."""

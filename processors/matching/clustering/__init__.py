"""From matching pairs to clusters."""

"""How a batch is consumed, computed and committed."""

"""Links by source and by target, and the rank generation that a replica serves."""

"""Links by source and by target."""

"""How far each source is trusted."""

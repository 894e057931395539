"""How it flows: the stages, the batch transaction and the two runners."""

"""The rank generation that a replica serves, and the seeds and rules that the next one is computed from."""

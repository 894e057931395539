"""Additions to the stage graph: each module changes the two lists in extend(stages, sinks)."""

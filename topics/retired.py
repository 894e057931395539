"""The stages, sinks and topics of format 1 that format 2 has no use for."""

NORMALIZE, ASSEMBLE = "normalize", "assemble"

STAGES = (NORMALIZE, ASSEMBLE, "imports")
SINKS = ("search", "reviews")
TOPICS = ("parts", "posts", "link-decisions", *(f"{stage}-changelog" for stage in STAGES))

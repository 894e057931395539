"""The sinks that OpenSearch takes over from the replicas."""

from sinks.opensearch.documents.feed import DocumentFeed
from sinks.opensearch.feed import Feed
from sinks.opensearch.identity import IdentityFeed

FEEDS: dict[str, type[Feed]] = {"documents": DocumentFeed, "identity": IdentityFeed}
"""By the name of their node in the graph."""

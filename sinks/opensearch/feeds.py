"""The sinks that OpenSearch takes over from the replicas."""

from sinks.opensearch.documents.feed import DocumentFeed
from sinks.opensearch.feed import Feed
from sinks.opensearch.identity import IdentityFeed
from sinks.opensearch.links import LinkFeed
from sinks.opensearch.ranks import RankFeed

FEEDS: dict[str, type[Feed]] = {
    "documents": DocumentFeed,
    "identity": IdentityFeed,
    "links": LinkFeed,
    "ranks": RankFeed,
}
"""By the name of their node in the graph."""

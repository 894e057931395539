"""Reviews, pages, clusters, ratings and incidents in OpenSearch."""

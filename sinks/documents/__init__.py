"""Reviews, pages, clusters and ratings by id."""

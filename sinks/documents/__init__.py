"""The document store: reviews, pages, clusters and ratings by id, and the lists that point to them."""

"""The Parquet archive: every live review, page, object and link, once."""

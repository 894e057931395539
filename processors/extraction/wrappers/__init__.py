"""Wrappers: how to read the reviews of a site that has no markup."""

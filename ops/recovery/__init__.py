"""Checking, copying and recomputing a cluster from its lasting truth."""

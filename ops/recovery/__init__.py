"""Checking, copying and recomputing a cluster from its source of truth."""

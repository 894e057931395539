"""Catalogs: the sets of objects that are stored and matched apart."""

from processors.assembly import Parts
from topics.objects import Cluster, Mention, Object
from topics.packing import unpack


def catalog_of(record: Object) -> str:
    return f"company/{record.country or ''}" if record.kind == "company" else record.kind


def catalog_of_mention(mention: Mention) -> str | None:
    """The one catalog that can hold the mention's object, if it says enough."""
    if mention.id or not mention.kind:
        return None
    if mention.kind == "company":
        return f"company/{mention.country}" if mention.country else None
    return mention.kind


def cluster_document(parts: Parts) -> Cluster | None:
    """While a head moves between catalogs two partitions may claim it; one soon takes its claim back."""
    return unpack(parts["cluster"][0], Cluster) if "cluster" in parts else None

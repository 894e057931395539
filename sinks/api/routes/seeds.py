"""The seed sites of trust and of topics."""

import asyncio

import msgspec

from processors.rank.edges import read_seeds, read_topic
from sinks.api.route import Query, Read, Route
from sinks.api.service import Receipt, Service
from sinks.links.backlinks import Selection
from topics.internal.links import Seeds

_WARNINGS = 100


class ByTopic(Query):
    topic: str


class SeedList(msgspec.Struct, forbid_unknown_fields=True):
    sites: list[str]


class SeedReceipt(Receipt):
    warnings: list[str]


def seeds(service: Service, query: Read) -> Seeds:
    """The trusted sites, and the seed sites of each topic."""
    return service.ranks().inputs().seeds()


async def set_trusted(service: Service, query: Query, body: SeedList) -> SeedReceipt:
    """Replace the trusted sites. Link farms are found only while there are some."""
    return await _replace(service, "trusted", body.sites)


async def set_topic(service: Service, query: ByTopic, body: SeedList) -> SeedReceipt:
    """Replace the seed sites of a topic. An empty list removes the topic."""
    return await _replace(service, f"topic/{read_topic(query.topic)}", body.sites)


async def _replace(service: Service, subject: str, given: list[str]) -> SeedReceipt:
    sites = await asyncio.to_thread(read_seeds, given)
    state = {"value": {"sites": sites}} if sites else {"deleted": True}
    receipt = await service.publish_one("decision", {"id": f"seeds/{subject}", **state})
    unknown = await asyncio.to_thread(_unknown, service, sites)
    warnings = [f"{site} has no backlinks and no rank yet; is it spelt right?" for site in unknown[:_WARNINGS]]
    if len(unknown) > _WARNINGS:
        warnings.append(f"{len(unknown) - _WARNINGS} more sites have no backlinks and no rank yet")
    return SeedReceipt(**msgspec.structs.asdict(receipt), warnings=warnings)


def _unknown(service: Service, sites: list[str]) -> list[str]:
    reader, generation = service.links(), service.ranks().generation()
    return [site for site in sites if not (reader.total(Selection(site)) or (generation and generation.site(site)))]


ROUTES = [
    Route("GET", "/v1/seeds", seeds),
    Route("PUT", "/v1/seeds/trusted", set_trusted, status=202, scope="admin"),
    Route("PUT", "/v1/seeds/topics/{topic}", set_topic, status=202, scope="admin"),
]

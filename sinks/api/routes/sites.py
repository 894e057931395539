"""Ranks of sites, the evidence on link farms, and generations."""

import asyncio
from typing import Annotated

import msgspec

from processors.rank.edges import read_address, read_site
from processors.rank.results import Farm
from sinks.api.route import Limit, Problem, Query, Read, Route
from sinks.api.service import Service
from sinks.links.backlinks import Selection
from sinks.ranks.generation import Generation, RankedSite, Summary
from topics.graph import RANK
from topics.internal.links import RankRequest

_TIMEOUT_SECONDS = 3600


class BySite(Read, kw_only=True):
    site: str


class ByUrl(Read, kw_only=True):
    url: str


class Places(Read):
    limit: Limit = 20
    cursor: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


class TopicPlaces(Places):
    topic: Annotated[str | None, msgspec.Meta(description="Without one, sites are listed by overall rank.")] = None


class Site(RankedSite, kw_only=True):
    backlinks: int
    referring_sites: int
    referring_sites_capped: Annotated[bool, msgspec.Meta(description="Always false: the count is exact.")]
    generation: int | None


class ListedSite(RankedSite, kw_only=True):
    score: float | None


class TopSites(msgspec.Struct):
    sites: list[ListedSite]
    generation: int | None
    next: str | None


class Farms(msgspec.Struct):
    total: int
    farms: list[Farm]
    next: str | None


class RankedPage(msgspec.Struct):
    url: str
    rank: float
    generation: int


def site(service: Service, query: BySite) -> Site:
    """A site's live link counts, and its ranks once a generation has seen it."""
    name, reader, generation = read_site(query.site), service.links(), service.ranks().generation()
    ranked, backlinks = generation.site(name) if generation else None, reader.total(Selection(name))
    if not ranked and not backlinks:
        raise Problem(404, f"No link leads to {name}, and it has not been ranked.")
    return Site(
        **msgspec.structs.asdict(ranked or RankedSite(site=name)),
        backlinks=backlinks,
        referring_sites=reader.count_referrers(name),
        referring_sites_capped=False,
        generation=generation.summary.generation if generation else None,
    )


def top_sites(service: Service, query: TopicPlaces) -> TopSites:
    """The best sites of a topic, or of all, up to the ten-thousandth."""
    generation, topic = service.ranks().generation(), query.topic
    if not generation or (topic is not None and topic not in generation.summary.topics):
        if topic is not None and topic not in service.ranks().inputs().seeds().topics:
            raise Problem(404, f"The topic {topic!r} has no seed sites.", parameter="topic")
        return TopSites([], generation.summary.generation if generation else None, None)
    found = generation.top(topic, query.cursor, query.limit + 1)
    listed = [
        ListedSite(**msgspec.structs.asdict(site), score=site.rank if topic is None else site.topics[topic])
        for site in found[: query.limit]
    ]
    following = str(query.cursor + query.limit) if len(found) > query.limit else None
    return TopSites(listed, generation.summary.generation, following)


def farms(service: Service, query: Places) -> Farms:
    """The link farms that the serving generation found, with the evidence."""
    generation, end = service.ranks().generation(), query.cursor + query.limit
    found = generation.farms if generation else []
    return Farms(len(found), found[query.cursor : end], str(end) if end < len(found) else None)


def page_rank(service: Service, query: ByUrl) -> RankedPage:
    """The PageRank of one page."""
    url, generation = read_address(query.url, "url"), _serving(service)
    if (found := generation.page_rank(url)) is None:
        raise Problem(404, f"The page {url} has not been ranked.")
    return RankedPage(url, found, generation.summary.generation)


def ranks(service: Service, query: Read) -> Summary:
    """The serving generation, with a warning for each seed site that it did not find."""
    return _serving(service).summary


async def rank_now(service: Service, query: Query) -> Summary:
    """Rank all that was accepted before this call, and return once that generation serves."""
    await service.gateway.check(writes=False)
    await service.gateway.settle(None, _TIMEOUT_SECONDS)
    reader = service.ranks()
    if await asyncio.to_thread(lambda: not reader.generation() or reader.is_stale(service.links().checksum())):
        try:
            await asyncio.wait_for(service.gateway.request(RANK, RankRequest(), wait=True), _TIMEOUT_SECONDS)
        except TimeoutError:
            raise TimeoutError("The rank job has not finished in an hour; `molva status` shows its owner.") from None
        await service.gateway.settle(None, _TIMEOUT_SECONDS)
    return (await service.read(_serving, service)).summary


def _serving(service: Service) -> Generation:
    if generation := service.ranks().generation():
        return generation
    raise Problem(404, "No ranks have been computed yet.")


ROUTES = [
    Route("GET", "/v1/sites", top_sites),
    Route("GET", "/v1/sites/{site}", site),
    Route("GET", "/v1/ranks", ranks),
    Route("GET", "/v1/ranks/farms", farms),
    Route("GET", "/v1/ranks/page", page_rank),
    Route("POST", "/v1/ranks", rank_now, scope="admin"),
]

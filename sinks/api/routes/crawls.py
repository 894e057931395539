"""Starting, watching and cancelling crawls."""

import secrets
import time

import msgspec

from sinks.api.access import check_sites
from sinks.api.route import ById, Listing, Named, Paging, Problem, Query, Route, first_page
from sinks.api.service import Service
from sinks.collect.sink import CollectSink
from topics.catalogue import FRONTIER
from topics.internal.crawls import Cancel, CrawlRequest, CrawlStatus, Start, checked
from topics.kafka.clients import partition_of
from topics.settings import KafkaSettings
from topics.topic import Message


class Accepted(msgspec.Struct):
    id: str


async def start_crawl(service: Service, query: Query, body: CrawlRequest) -> Accepted:
    """Crawl from some seeds, breadth first, within a scope."""
    _check_scope(request := checked(body))
    return await _send(service, Start(f"{int(time.time()):x}{secrets.token_hex(4)}", request))


async def get_crawl(service: Service, query: ById) -> CrawlStatus:
    """A crawl's progress."""
    sink = service.sink(CollectSink)
    if sink.crawls().get(query.id) is None:  # it may have been started a moment ago
        await service.gateway.settle(None, 60)
    if (status := sink.crawls().get(query.id)) is None:
        raise Problem(404, f"There is no crawl {query.id!r}.")
    return status


def list_crawls(service: Service, query: Paging) -> Listing[CrawlStatus]:
    """Every crawl, the oldest first."""
    rows = service.sink(CollectSink).crawls().scan(after=query.cursor)
    return first_page((status for _, status in rows), query.limit)


async def cancel_crawl(service: Service, query: Named) -> Accepted:
    """Stop a crawl and its schedule. The pages that it has fetched stay."""
    _check_scope((await get_crawl(service, ById(id=query.id))).request)
    return await _send(service, Cancel(query.id))


def _check_scope(request: CrawlRequest) -> None:
    """A crawl writes and deletes pages, so a key may start or stop it only where it may do that itself."""
    check_sites([*request.seeds, *(f"http://{site}/" for site in request.sites)])


async def _send(service: Service, step: Start | Cancel) -> Accepted:
    home = partition_of(step.crawl, service.settings.get(KafkaSettings).partitions)
    await service.gateway.send([Message(FRONTIER.name, home, None, FRONTIER.encode(step))])
    return Accepted(step.crawl)


ROUTES = [
    Route("POST", "/v1/crawls", start_crawl, status=202, scope="write"),
    Route("GET", "/v1/crawls", list_crawls),
    Route("GET", "/v1/crawls/{id}", get_crawl),
    Route("DELETE", "/v1/crawls/{id}", cancel_crawl, status=202, scope="write"),
]

"""Starting a clustering run, for the route and for the schedule."""

from msgspec.structs import asdict

from sinks.api.service import Receipt, Service
from sinks.identity.reader import Identity
from sinks.identity.rule_sets import now
from sinks.identity.runs import report
from topics.graph import CLUSTERING
from topics.internal.runs import Run, RunRequest


async def settled_identity(service: Service) -> Identity:
    """The identity tables, once they show every earlier decision."""
    await service.gateway.settle(None, 3600)
    return service.identity()


async def start_run(service: Service, request: RunRequest, key: str) -> Receipt:
    """Record the run and queue it for the clustering job."""
    run = Run(**asdict(request), id=key, started_at=now(), seen_at=now())
    receipt = await service.publish_one("decision", report(run))
    await service.gateway.request(CLUSTERING, run, wait=False)
    return receipt

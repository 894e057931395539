"""Clustering runs, which refresh the statistics of a rule set."""

import secrets
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from sinks.api.route import ById, Limit, Problem, Query, Read, Route
from sinks.api.service import Service
from sinks.api.services.runs import settled_identity, start_run
from sinks.identity.rule_sets import stored_rules
from sinks.identity.runs import read_runs
from topics.internal.runs import Run, RunRequest


class Latest(Read):
    limit: Limit = 100


class Started(msgspec.Struct):
    id: str
    token: str


class Runs(msgspec.Struct):
    items: list[Run]


async def add_run(service: Service, query: Query, body: RunRequest) -> Started:
    """Start a clustering run. A dry run stores its rule set and counts what it would change, but activates nothing."""
    if body.region and not body.country:
        raise Problem(400, "region: needs a country")
    if body.catalog and body.country:
        raise Problem(400, "catalog: give it or a country, not both")
    if body.rule_set:
        await service.read(stored_rules, await settled_identity(service), body.rule_set)
    key = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(3)}"
    return Started(key, (await start_run(service, body, key)).token)


def list_runs(service: Service, query: Latest) -> Runs:
    """The latest clustering runs, without their examples."""
    runs = read_runs(service.identity())
    return Runs([replace(run, examples=[]) for run in reversed(runs[-query.limit :])])


def one_run(service: Service, query: ById) -> Run:
    """A clustering run, with its largest merges and splits."""
    for run in read_runs(service.identity()):
        if run.id == query.id:
            return run
    raise Problem(404, f"There is no clustering run {query.id!r}.")


ROUTES = [
    Route("GET", "/v1/clustering-runs", list_runs),
    Route("GET", "/v1/clustering-runs/{id}", one_run),
    Route("POST", "/v1/clustering-runs", add_run, status=202, scope="admin"),
]

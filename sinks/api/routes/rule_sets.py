"""Rule sets, and the clustering runs that refresh their statistics."""

import asyncio
import secrets
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from processors.rules import parse_rules
from sinks.api.route import ById, Limit, Problem, Query, Read, Route
from sinks.api.service import Service
from sinks.identity import rule_sets
from sinks.identity.runs import read_run, start_run
from sinks.identity.sink import IdentitySink
from topics.runs import Run, RunRequest


class Named(Query):
    id: str


class Latest(Read):
    limit: Limit = 100


class Summary(msgspec.Struct):
    name: str
    active: bool
    sections: list[str]
    stored_at: str | None


class RuleSets(msgspec.Struct):
    active: str
    previous: list[str]  # where rollbacks lead, the next one first
    items: list[Summary]


class Content(msgspec.Struct):
    name: str
    rules: dict[str, Any]


class Accepted(msgspec.Struct):
    name: str
    token: str


class Started(msgspec.Struct):
    id: str
    token: str


class Runs(msgspec.Struct):
    items: list[Run]


def list_rule_sets(service: Service, query: Read) -> RuleSets:
    """The stored rule sets, the newest first, and which one is active."""
    identity = service.sink(IdentitySink).read()
    active = rule_sets.active_rules(identity).name
    stored = [
        Summary(name, name == active, sorted(note.value), note.attributes.get("stored_at"))
        for name, note in identity.notes("rules")
        if name not in ("active", "default")
    ]
    stored.sort(key=lambda summary: str(summary.stored_at), reverse=True)
    return RuleSets(active, rule_sets.history(identity), [*stored, Summary("default", active == "default", [], None)])


def one_rule_set(service: Service, query: ById) -> Content:
    """What a rule set changes in the defaults. The id is its name, `active` or `default`."""
    rules = rule_sets.stored_rules(service.sink(IdentitySink).read(), query.id)
    return Content(rules.name, rules.sections)


async def add_rule_set(service: Service, query: Query, body: bytes) -> Accepted:
    """Check and store a rule set, given as TOML or JSON. Nothing changes until it is activated."""
    rules = await asyncio.to_thread(parse_rules, body)
    return Accepted(rules.name, (await rule_sets.store(service, rules)).token)


async def activate(service: Service, query: Named) -> Accepted:
    """Make a rule set the active one. The stages judge again what they hold, while reads and writes go on."""
    identity = await rule_sets.settled_identity(service)
    rules = rule_sets.stored_rules(identity, query.id).checked()
    return Accepted(rules.name, (await rule_sets.activate(service, identity, rules)).token)


async def roll_back(service: Service, query: Query) -> Accepted:
    """Go back to the rule set that was active before this one."""
    rules, receipt = await rule_sets.roll_back(service, await rule_sets.settled_identity(service))
    return Accepted(rules.name, receipt.token)


async def add_run(service: Service, query: Query, body: RunRequest) -> Started:
    """Start a clustering run. A dry run stores its rule set and counts what it would change, but activates nothing."""
    if body.region and not body.country:
        raise Problem(400, "region: needs a country")
    if body.rule_set:
        rule_sets.stored_rules(await rule_sets.settled_identity(service), body.rule_set)
    run, receipt = await start_run(service, body, f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(3)}")
    return Started(run.id, receipt.token)


def list_runs(service: Service, query: Latest) -> Runs:
    """The latest clustering runs, without their examples."""
    runs = [replace(read_run(note), examples=[]) for _, note in service.sink(IdentitySink).read().notes("run")]
    return Runs(sorted(runs, key=lambda run: run.started_at, reverse=True)[: query.limit])


def one_run(service: Service, query: ById) -> Run:
    """A clustering run, with its largest merges and splits."""
    if note := service.sink(IdentitySink).read().note(f"run/{query.id}"):
        return read_run(note)
    raise Problem(404, f"There is no clustering run {query.id!r}.")


ROUTES = [
    Route("GET", "/v1/rule-sets", list_rule_sets),
    Route("GET", "/v1/rule-sets/{id}", one_rule_set),
    Route("POST", "/v1/rule-sets", add_rule_set, status=202, scope="admin"),
    Route("POST", "/v1/rule-sets/{id}/activate", activate, status=202, scope="admin"),
    Route("POST", "/v1/rule-sets/rollback", roll_back, status=202, scope="admin"),
    Route("GET", "/v1/clustering-runs", list_runs),
    Route("GET", "/v1/clustering-runs/{id}", one_run),
    Route("POST", "/v1/clustering-runs", add_run, status=202, scope="admin"),
]

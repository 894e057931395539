"""Storing, activating and rolling back rule sets."""

import asyncio
from typing import Any

import msgspec

from processors.rules import RuleSet, parse_rules
from sinks.api.route import ById, Named, Query, Read, Route
from sinks.api.service import Service
from sinks.api.services.runs import settled_identity
from sinks.identity import rule_sets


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


def list_rule_sets(service: Service, query: Read) -> RuleSets:
    """The stored rule sets, the newest first, and which one is active."""
    identity = service.identity()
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
    rules = rule_sets.stored_rules(service.identity(), query.id)
    return Content(rules.name, rules.sections)


async def add_rule_set(service: Service, query: Query, body: bytes) -> Accepted:
    """Check and store a rule set, given as TOML or JSON. Nothing changes until it is activated."""
    rules = await asyncio.to_thread(parse_rules, body)
    return await _publish(service, rules, rule_sets.storing(rules))


async def activate(service: Service, query: Named) -> Accepted:
    """Make a rule set the active one. The stages judge again what they hold, while reads and writes go on."""
    identity = await settled_identity(service)
    rules = (await service.read(rule_sets.stored_rules, identity, query.id)).checked()
    return await _publish(service, rules, *await service.read(rule_sets.activation, identity, rules))


async def roll_back(service: Service, query: Query) -> Accepted:
    """Go back to the rule set that was active before this one."""
    return await _publish(service, *await service.read(rule_sets.rollback, await settled_identity(service)))


async def _publish(service: Service, rules: RuleSet, *events: rule_sets.Event) -> Accepted:
    receipts = [await service.publish_one("decision", event) for event in events]
    return Accepted(rules.name, receipts[-1].token)


ROUTES = [
    Route("GET", "/v1/rule-sets", list_rule_sets),
    Route("GET", "/v1/rule-sets/{id}", one_rule_set),
    Route("POST", "/v1/rule-sets", add_rule_set, status=202, scope="admin"),
    Route("POST", "/v1/rule-sets/{id}/activate", activate, status=202, scope="admin"),
    Route("POST", "/v1/rule-sets/rollback", roll_back, status=202, scope="admin"),
]

"""Storing rule sets, activating one, and going back."""

from datetime import UTC, datetime
from typing import Any

from processors.rules import RuleSet
from sinks.api.route import Problem
from sinks.api.service import Receipt, Service
from sinks.identity.sink import Identity, IdentitySink
from topics.validation.fields import iso

_HISTORY = 20


def now() -> str:
    return iso(datetime.now(UTC))


def active_rules(identity: Identity) -> RuleSet:
    note = identity.note("rules/active")
    return RuleSet(note.value if note else None)


def history(identity: Identity) -> list[str]:
    """The names of those that were active before, the latest first."""
    note = identity.note("rules/active")
    names = note.attributes.get("previous") if note else None
    return [str(name) for name in names] if isinstance(names, list) else []


def stored_rules(identity: Identity, name: str) -> RuleSet:
    if name == "default":
        return RuleSet()
    if note := identity.note(f"rules/{name}"):
        return RuleSet(note.value)
    if name in ("active", (active := active_rules(identity)).name):
        return active
    raise Problem(404, f"There is no rule set {name!r}.")


async def settled_identity(service: Service) -> Identity:
    """What to activate or go back to must be chosen with every earlier decision in view."""
    await service.gateway.settle(None, 3600)
    return service.sink(IdentitySink).read()


async def store(service: Service, rules: RuleSet) -> Receipt:
    return await _decide(service, rules.name, rules, stored_at=now())


async def activate(service: Service, identity: Identity, rules: RuleSet) -> Receipt:
    current, earlier = active_rules(identity), history(identity)
    if current.name != rules.name:
        earlier = [current.name, *earlier][:_HISTORY]
        if current.sections and not identity.note(f"rules/{current.name}"):  # it came straight through Kafka
            await store(service, current)
    return await _decide(service, "active", rules, previous=earlier, activated_at=now())


async def roll_back(service: Service, identity: Identity) -> tuple[RuleSet, Receipt]:
    if not (earlier := history(identity)):
        raise Problem(409, "No rule set was active before this one.")
    rules = stored_rules(identity, earlier[0]).checked()
    return rules, await _decide(service, "active", rules, previous=earlier[1:], activated_at=now())


async def _decide(service: Service, subject: str, rules: RuleSet, **attributes: Any) -> Receipt:
    return await service.publish_one("decision", {"id": f"rules/{subject}", "value": rules.sections, **attributes})

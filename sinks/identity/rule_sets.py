"""Reading the stored rule sets, and the decisions that store one, activate one or go back."""

from datetime import UTC, datetime
from typing import Any

from processors.rules import RuleSet
from sinks.identity.reader import Identity
from topics.errors import Refused
from topics.validation.fields import iso

Event = dict[str, Any]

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
    raise Refused("not_found", f"There is no rule set {name!r}.")


def storing(rules: RuleSet) -> Event:
    return {"id": f"rules/{rules.name}", "value": rules.sections, "stored_at": now()}


def activation(identity: Identity, rules: RuleSet) -> list[Event]:
    """`identity` must show every earlier decision. The last event is the activation itself."""
    current, earlier = active_rules(identity), history(identity)
    if current.name == rules.name:
        return [_activating(rules, earlier)]
    unstored = current.sections and not identity.note(f"rules/{current.name}")  # it came straight through Kafka
    return [*([storing(current)] if unstored else []), _activating(rules, [current.name, *earlier][:_HISTORY])]


def rollback(identity: Identity) -> tuple[RuleSet, Event]:
    if not (earlier := history(identity)):
        raise Refused("conflict", "No rule set was active before this one.")
    rules = stored_rules(identity, earlier[0]).checked()
    return rules, _activating(rules, earlier[1:])


def _activating(rules: RuleSet, previous: list[str]) -> Event:
    return {"id": "rules/active", "value": rules.sections, "previous": previous, "activated_at": now()}

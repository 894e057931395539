"""The decision `rules/active` takes its rule set to every partition of every stage. Others only keep one."""

from collections.abc import Iterator

from processors.rules import RuleSet
from streams.fanout._notes import note_share
from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import RULES
from topics.decisions import Decision


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    rules = RuleSet(decision.value).checked()
    yield note_share(decision, context)
    if decision.subject == "active":
        yield from to_all(context, RULES, "rules", rules.sections)

"""The types of decision: how each is checked, where it is sent, and what of it is published."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from processors.extraction.wrappers.model import read_wrapper
from processors.rank.edges import read_links, read_seeds, read_topic
from processors.rules import RuleSet
from streams.records.catalogs import Catalogs
from streams.records.channels import Outgoing, request
from streams.stage import Context
from topics.catalogue import IDENTITY, IMPORTED_LINKS, RANK_INPUTS
from topics.decisions import Decision, LinkDecision
from topics.errors import Refused
from topics.internal.identity import Note, pair_name, pair_of
from topics.internal.requests import BACKGROUND_RULES
from topics.internal.runs import Run
from topics.reviews import Moderation
from topics.topic import Topic
from topics.validation.fields import build, instant, invalid, microseconds
from topics.validation.page_ids import normalize_url


class Effect(NamedTuple):
    requests: Sequence[Outgoing] = ()
    value: object = None  # for its type's topic


class DecisionType(NamedTuple):
    effect: Callable[[Decision, Context, Catalogs], Effect]  # it raises Refused for a decision that is not valid
    topic: Topic[Any] | None = None  # the compacted topic on which the query service learns of it


def _edges(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`edges/URL` holds the imported links of one source."""
    # Two spellings of one source would be two records, and the last to arrive would win.
    if normalize_url(decision.subject) != decision.subject:
        raise invalid("id", "must be edges/ and a normalised URL")
    links, skipped = read_links(decision.value.get("links"))
    if skipped:
        raise Refused("invalid_event", skipped[0])
    return Effect(value=links)


def _erasure(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`erasure/review/ID` goes to that review's owner, and `erasure/author/ID` to all owners.

    Both also go to every partition of extract, since the review may be on any page. `erasure/object/ID` goes to that
    object's owner alone.
    """
    kind, _, key = decision.subject.partition("/")
    if kind not in ("review", "author", "object") or not key:
        raise invalid("id", "must be erasure/review/ID, erasure/author/ID or erasure/object/ID")
    time, everywhere = microseconds(instant(decision.value.get("at"), "value.at")), range(context.partitions)
    owners = everywhere if kind == "author" else [context.partition_of(key)]
    return Effect([request("ban", time, () if kind == "object" else everywhere), request("erasure", time, owners)])


def _link(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`link/ID` goes to the owner of the object that the review is to be linked to, which tells the review's owner."""
    link = build(LinkDecision, decision.value, "value.")
    member = link.object_id or ""
    return Effect([request(f"link\0{member}", link.mention, [context.partition_of(member)])], _note(decision))


def _moderation(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`moderation/ID` goes to that review's owner, and waits there if the review is yet to come."""
    moderation = build(Moderation, decision.value, "value.")
    return Effect([request("moderation", moderation, [context.partition_of(decision.subject)])], _note(decision))


def _pair(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`pair/["a","b"]` says that two objects are one, or are not."""
    try:
        a, b = pair_of(decision.subject)
        sound = isinstance(a, str) and a != b and "\0" not in a + b and pair_name(a, b) == decision.subject
    except (ValueError, TypeError):
        sound = False
    if not sound:
        raise invalid("id", 'must be pair/["a","b"], with two different ids in order and no spaces')
    if not isinstance(same := decision.value.get("same"), bool):
        raise invalid("value.same", "must be true or false")
    return Effect([catalogs.pair_request(f"decision:{decision.id}", same)], _note(decision))


def _reextract(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`reextract/PATTERN` has the pages that fit the pattern read again, whenever its value changes."""
    return Effect([request("reextract", decision.value, range(context.partitions))])


def _rules(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`rules/active` takes its rule set to every partition of the stages. Other subjects only keep one."""
    sections = RuleSet(decision.value).checked().sections
    if decision.subject != "active":
        return Effect(value=_note(decision))
    role = BACKGROUND_RULES if "run" in decision.attributes else ""
    return Effect([request("rules", sections, range(context.partitions))._replace(role=role)], _note(decision))


def _run(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`run/ID` keeps the record of a clustering run."""
    try:
        msgspec.convert(decision.value, Run)
    except msgspec.ValidationError as error:
        raise invalid("value", str(error)) from None
    return Effect(value=_note(decision))


def _seeds(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`seeds/trusted` and `seeds/topic/NAME` each hold a list of sites."""
    subject = decision.subject
    if subject != "trusted" and subject != f"topic/{read_topic(subject.removeprefix('topic/'))}":
        raise invalid("id", "must be seeds/trusted or seeds/topic/NAME")
    return Effect(value={"sites": read_seeds(decision.value.get("sites"))})


def _wrapper(decision: Decision, context: Context, catalogs: Catalogs) -> Effect:
    """`wrapper/NAME` takes a wrapper to every partition of the stages that read pages."""
    read_wrapper(decision.value)
    return Effect([request("wrapper", decision.value, range(context.partitions))])


def _note(decision: Decision) -> Note:
    return Note(decision.value, decision.attributes)


TYPES = {
    "edges": DecisionType(_edges, IMPORTED_LINKS),
    "erasure": DecisionType(_erasure),
    "link": DecisionType(_link, IDENTITY),
    "moderation": DecisionType(_moderation, IDENTITY),
    "pair": DecisionType(_pair, IDENTITY),
    "reextract": DecisionType(_reextract),
    "rules": DecisionType(_rules, IDENTITY),
    "run": DecisionType(_run, IDENTITY),
    "seeds": DecisionType(_seeds, RANK_INPUTS),
    "wrapper": DecisionType(_wrapper),
}
"""By the part of a decision's id before its first slash."""


def effect_of(decision: Decision, context: Context, catalogs: Catalogs, at: int) -> Effect:
    """`at` is the time of the decision's version."""
    if decision.type not in TYPES:
        raise invalid("id", f"there is no decision of type {decision.type!r}")
    effect = TYPES[decision.type].effect(decision, context, catalogs)
    if isinstance(effect.value, Note):
        effect.value.at = at
    return effect


def published_under(decision_id: str, partition: int) -> tuple[Topic[Any], str] | None:
    """The topic and key of a decision's value, if its type has one."""
    name, _, subject = decision_id.partition("/")
    if name not in TYPES or not (topic := TYPES[name].topic):
        return None
    return topic, f"note\0{decision_id}\0{partition}" if topic is IDENTITY else subject

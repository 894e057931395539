"""The decisions `seeds/trusted` and `seeds/topic/NAME` each hold a list of sites."""

from collections.abc import Iterator

from processors.rank.edges import read_seeds, read_topic
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import LINK_DECISIONS
from topics.decisions import Decision
from topics.errors import Refused


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    subject = decision.subject
    if subject != "trusted" and subject != f"topic/{read_topic(subject.removeprefix('topic/'))}":
        raise Refused("invalid_event", "id: must be seeds/trusted or seeds/topic/NAME")
    yield Share(LINK_DECISIONS, context.partition, "seeds", {"sites": read_seeds(decision.value.get("sites"))})

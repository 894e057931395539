"""The decision `edges/URL` holds the imported links of one source."""

from collections.abc import Iterator

from processors.rank.edges import read_links
from streams.shares import Share
from streams.stage import Context
from topics.catalogue import LINK_DECISIONS
from topics.decisions import Decision
from topics.errors import Refused
from topics.validation.page_ids import normalize_url


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    # Two spellings of one source would be two records, and the last to arrive would win.
    if normalize_url(decision.subject) != decision.subject:
        raise Refused("invalid_event", "id: must be edges/ and a normalised URL")
    links, skipped = read_links(decision.value.get("links"))
    if skipped:
        raise Refused("invalid_event", skipped[0])
    yield Share(LINK_DECISIONS, context.partition, "edges", links)

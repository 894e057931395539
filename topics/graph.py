"""The whole flow, as data. Workers run the stages and the long jobs; every query service runs all the sinks."""

from dataclasses import dataclass
from typing import Any

from topics import catalogue as t
from topics.topic import Topic


@dataclass(frozen=True)
class Node:
    name: str
    reads: tuple[Topic[Any], ...]
    writes: tuple[Topic[Any], ...] = ()
    weight: int = 1  # its batches are this many times smaller, since a byte of its input takes that much more memory


@dataclass(frozen=True, kw_only=True)
class Job(Node):
    """Long work that runs once for each request, in a process of its own. It fills a sink from the topics it reads."""

    requests: Topic[Any]
    stage: str  # one of the workers that run this stage owns the job
    keeps_store: bool  # between requests, so that the next has only the changes to read


# The owner of each review, page, object and decision. It settles the versions, sends requests to the stages below,
# joins their replies from INBOX, and publishes the result.
RECORDS = Node(
    "records",
    reads=(t.OBJECTS, t.REVIEWS, t.DECISIONS, t.CHANGES, t.RULES, t.ERASURES, t.INBOX),
    writes=(
        *(t.CHANGES, t.RULES, t.ERASURES, t.INBOX),  # to its own partitions
        *(t.SKETCHES, t.CATALOGS, t.VOTES),
        t.EXTRACTION,  # upstream: wrappers and erasures are decisions
        *(t.DOCUMENTS, t.CLUSTERS, t.IDENTITY, t.IMPORTED_LINKS, t.RANK_INPUTS),
    ),
)

INBOX_HOPS = {"match": 3, "ratings": 1}
"""The stages after which settling waits for INBOX, each with the longest chain of messages there.

A reply names candidates, a request verifies them, and a verdict returns. Only then is a ballot cast and ruled on.
"""

# In the order of the flow, as are the topics that each reads: settling walks them in this order.
STAGES = [
    Node("crawl", reads=(t.EXTRACTION, t.FRONTIER), writes=(t.FRONTIER, t.PAGES, t.CRAWLS)),
    Node(
        "extract",
        reads=(t.EXTRACTION, t.PAGES, t.PAGE_CHANGES),
        writes=(t.PAGE_CHANGES, t.CHANGES, t.LINKS, t.WRAPPERS),
    ),
    RECORDS,
    Node("dedup", reads=(t.SKETCHES,), writes=(t.INBOX,)),
    Node("match", reads=(t.RULES, t.CATALOGS), writes=(t.INBOX, t.IDENTITY), weight=4),
    Node("ratings", reads=(t.RULES, t.VOTES), writes=(t.INBOX, t.RATINGS, t.INCIDENTS)),
]

RANK = Job(
    "rank",
    reads=(t.LINKS, t.IMPORTED_LINKS, t.RANK_INPUTS, t.RANKS, t.PAGE_SIGNALS),
    writes=(t.RANKS, t.PAGE_SIGNALS),
    requests=t.RANK_REQUESTS,
    stage="extract",
    keeps_store=True,
)
CLUSTERING = Job(
    "clustering",
    reads=(t.IDENTITY, t.CLUSTERS),
    writes=(t.DECISIONS,),
    requests=t.RUN_REQUESTS,
    stage="match",
    keeps_store=False,
)
JOBS = [RANK, CLUSTERING]  # settling does not wait for them

SINKS = [
    Node("documents", reads=(t.DOCUMENTS, t.CLUSTERS, t.RATINGS, t.INCIDENTS, t.PAGE_SIGNALS)),
    Node("links", reads=(t.LINKS, t.IMPORTED_LINKS)),
    Node("ranks", reads=(t.RANK_INPUTS, t.RANKS)),
    Node("collect", reads=(t.CRAWLS, t.WRAPPERS)),
    Node("identity", reads=(t.IDENTITY,)),
]


def all_topics() -> list[Topic[Any]]:
    found = [topic for node in (*STAGES, *SINKS) for topic in (*node.reads, *node.writes)]
    found += [t.DEAD_LETTERS, *(job.requests for job in JOBS), *(t.changelog(node.name) for node in STAGES)]
    return list({topic.name: topic for topic in found}.values())

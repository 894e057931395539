"""Every topic, by its name without the prefix."""

from typing import Any

from topics.dead_letters import DeadLetter
from topics.events import Change, Kind
from topics.internal.crawls import CrawlStatus, Step
from topics.internal.identity import AnyFact
from topics.internal.links import GenerationPointer, Link, PageSignals, RankRequest
from topics.internal.requests import PeerRequest, Reply, Request
from topics.internal.runs import Run
from topics.internal.votes import Incident
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.ratings import ClusterRating
from topics.reviews import ReviewDocument
from topics.topic import Form, Topic

Document = ReviewDocument | PageDocument

# Producers write these.
PAGES: Topic[Change] = Topic("pages", Form.EVENTS, kind="page")
REVIEWS: Topic[Change] = Topic("reviews", Form.EVENTS, kind="review")
OBJECTS: Topic[Change] = Topic("objects", Form.EVENTS, kind="object")
DECISIONS: Topic[Change] = Topic("decisions", Form.EVENTS, kind="decision")

INPUTS: dict[Kind, Topic[Change]] = {"page": PAGES, "review": REVIEWS, "object": OBJECTS, "decision": DECISIONS}

# Between stages.
FRONTIER: Topic[Step] = Topic("frontier", Form.SHUFFLE, Step)  # by host, or by crawl on the way back
EXTRACTION: Topic[Request] = Topic("extraction", Form.SHUFFLE, Request)  # wrappers, erasures and orders to reextract
PAGE_CHANGES: Topic[Change] = Topic("page-changes", Form.SHUFFLE, Change)  # by URL
CHANGES: Topic[Change] = Topic("changes", Form.SHUFFLE, Change)  # by public id
RULES: Topic[Request] = Topic("rules", Form.SHUFFLE, Request)  # to every partition
ERASURES: Topic[Request] = Topic("erasures", Form.SHUFFLE, Request)  # to the partitions of records
SKETCHES: Topic[Request] = Topic("sketches", Form.SHUFFLE, Request)  # by LSH key, and by author for bursts
CATALOGS: Topic[Request] = Topic("catalogs", Form.SHUFFLE, Request)  # objects and mentions, by catalog
INBOX: Topic[PeerRequest | Reply] = Topic("records-inbox", Form.SHUFFLE, PeerRequest | Reply)  # by public id
VOTES: Topic[Request] = Topic("votes", Form.SHUFFLE, Request)  # by cluster

# Sinks are built from these.
DOCUMENTS: Topic[Document] = Topic("documents", Form.PUBLIC, Document)  # by "review:ID" or "page:URL"
CLUSTERS: Topic[Cluster] = Topic("clusters", Form.PUBLIC, Cluster)  # by the head's id
RATINGS: Topic[ClusterRating] = Topic("ratings", Form.PUBLIC, ClusterRating)  # by the head's id
INCIDENTS: Topic[Incident] = Topic("incidents", Form.STATE, Incident)  # by id
LINKS: Topic[list[Link]] = Topic("links", Form.STATE, list[Link])  # by the URL of their page
IMPORTED_LINKS: Topic[list[Link]] = Topic("imported-links", Form.STATE, list[Link])  # by the URL of their source
RANK_INPUTS: Topic[dict[str, Any]] = Topic("rank-inputs", Form.STATE, dict[str, Any])  # rules, trusted, topic/NAME
IDENTITY: Topic[AnyFact] = Topic("identity", Form.STATE, AnyFact)  # members, uncertain pairs, link candidates, notes
CRAWLS: Topic[CrawlStatus] = Topic("crawls", Form.STATE, CrawlStatus)  # by id
WRAPPERS: Topic[dict[str, Any]] = Topic("wrappers", Form.STATE, dict[str, Any])  # by name
PAGE_SIGNALS: Topic[PageSignals] = Topic("page-signals", Form.STATE, PageSignals)  # by URL
RANKS: Topic[bytes | GenerationPointer] = Topic("ranks", Form.STATE, bytes | GenerationPointer)  # on partition 0

# Query services ask the long jobs for work on these, always on partition 0.
RANK_REQUESTS: Topic[RankRequest] = Topic("rank-requests", Form.LOG, RankRequest)
RUN_REQUESTS: Topic[Run] = Topic("run-requests", Form.LOG, Run)

DEAD_LETTERS: Topic[DeadLetter] = Topic("dead-letters", Form.LOG, DeadLetter)


def changelog(stage: str) -> Topic[Any]:
    return Topic(f"{stage}-changelog", Form.CHANGELOG)

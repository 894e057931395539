"""The topics of crawls and wrappers."""

from typing import Any

from topics.crawls import CrawlStatus, Step
from topics.parts import Part
from topics.topic import Form, Topic

FRONTIER: Topic[Step] = Topic("frontier", Form.SHUFFLE, Step)  # by host, or by crawl on the way back
CRAWLS: Topic[CrawlStatus] = Topic("crawls", Form.STATE, CrawlStatus)  # by id
EXTRACTION: Topic[Part] = Topic(
    "extraction", Form.SHUFFLE, Part
)  # wrappers and orders to reextract, to every partition
WRAPPERS: Topic[dict[str, Any]] = Topic("wrappers", Form.STATE, dict[str, Any])  # by name

"""What the published documents say about the quality of the data. A document counts again each time it changes."""

import collections
from collections.abc import Callable

from prometheus_client import Counter

from topics.pages import PageDocument
from topics.reviews import ReviewDocument

DOCUMENTS = Counter("molva_documents", "Documents published or changed.", ["kind", "status"])
LINKS = Counter("molva_links", "Reviews that mention an object, by whether it was found.", ["outcome"])
REASONS = Counter("molva_review_reasons", "Reviews flagged or held back, by reason.", ["reason"])


class DocumentCounts:
    """The counts of one batch, to be reported once it commits."""

    def __init__(self) -> None:
        self._counts = collections.Counter[tuple[Counter, tuple[str, ...]]]()

    def add(self, kind: str, document: object) -> None:
        counts, status = self._counts, "published"
        if isinstance(document, ReviewDocument):
            status = document.status
            if document.object:
                counts[LINKS, ("linked" if document.object_id else "unlinked",)] += 1
            for reason in {*document.flags, *document.reasons}:
                counts[REASONS, (reason,)] += 1
        elif document is None:
            status = "deleted"
        elif isinstance(document, PageDocument) and document.duplicate_of:
            status = "duplicate"
        counts[DOCUMENTS, (kind, status)] += 1

    def taken(self) -> Callable[[], None]:
        """Start afresh, and return what reports the counts so far."""
        counts, self._counts = self._counts, collections.Counter()

        def report() -> None:
            for (metric, labels), count in counts.items():
                metric.labels(*labels).inc(count)

        return report

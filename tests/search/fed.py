"""The query service over sinks that are given documents directly, so that no stage has a say in them.

The ratings that the documents add up to follow them, as they do from the ratings stage.
"""

import pytest

from ops.client import ServiceError
from processors.ratings.totals import ClusterTotals
from processors.records.ballots import vote_of
from processors.state.table import Tables
from streams.local import LocalGateway, LocalRunner
from tests.support.systems import LocalSystem
from topics.catalogue import CLUSTERS, DOCUMENTS, PAGE_SIGNALS, RATINGS
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument


def review(key, text=None, **fields):
    return ReviewDocument(**{"id": key, "text": text, "status": "published"} | fields)


def cluster(key, name, **fields):
    return Cluster(**{"id": key, "name": name, "kind": "company", "members": [key]} | fields)


class FedSystem(LocalSystem):
    def __init__(self, folder, **sections):
        super().__init__(folder, partitions=1, **sections)
        self._votes, self._totals = {}, ClusterTotals(Tables())

    @property
    def sink(self):
        return self.service.sinks["documents"]

    @property
    def index(self):
        return self.sink.search

    def put(self, *documents):
        for model, kind in ((ReviewDocument, "review"), (PageDocument, "page"), (Cluster, "object")):
            self._apply(kind, {document.id: document for document in documents if isinstance(document, model)})

    def remove(self, kind, *keys):
        self._apply(kind, dict.fromkeys(keys))

    def signal(self, signals):
        self.sink.apply(PAGE_SIGNALS, list(signals.items()))
        self.sink.commit()

    def rest(self):
        while self.index.maintain():
            pass

    def restart(self):
        self.runner.close()
        self.runner = LocalRunner(self.settings, stages=())
        self.service.sinks, self.service.gateway = self.runner.sinks, LocalGateway(self.runner)

    def ask(self, q="", **query):
        return self.get("/v1/search", q=q, **query)

    def ids(self, q="", **query):
        return [hit["id"] for hit in self.ask(q, **query)["hits"]]

    def refusal(self, path, **query):
        with pytest.raises(ServiceError) as raised:
            self.get(path, **query)
        assert raised.value.status == 400
        return str(raised.value)

    def _apply(self, kind, documents):
        topic, prefix = (CLUSTERS, "") if kind == "object" else (DOCUMENTS, f"{kind}:")
        if documents:
            self.sink.apply(topic, [(prefix + key, document) for key, document in documents.items()])
            self.sink.commit()
        if kind == "review":
            votes = {key: document and vote_of(document) for key, document in documents.items()}
            touched = self._totals.move([(self._votes.get(key), new) for key, new in votes.items()])
            self._votes |= votes
            self.sink.apply(RATINGS, [(head, totals and totals.rating(head)) for head, totals in touched.items()])
            self.sink.commit()

"""Writing to OpenSearch in bulk. A write is done only once every one of its items is acknowledged."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import blake2b

import orjson
from prometheus_client import Counter, Histogram

from sinks.opensearch.client import Connection, Json, Rejected
from topics.errors import Unavailable
from topics.packing import to_token

ITEMS = Counter("molva_opensearch_items", "Items of bulk requests, by how they ended.", ["outcome"])
_APPLIED, _OUTDATED, _RETRIED, _FAILED = map(ITEMS.labels, ("applied", "outdated", "retried", "failed"))
BULK_SECONDS = Histogram("molva_opensearch_bulk_seconds", "Time of one bulk request.")

REQUEST_BYTES, IN_FLIGHT = 4 * 2**20, 2
_PAUSES = (0.1, 0.5, 2)  # before each retry of what OpenSearch was too busy for
_ANSWER = "errors,items.*.status,items.*.error"


def document_id(key: str) -> str:
    """OpenSearch allows ids of 512 bytes, and a page's may be longer."""
    return to_token(blake2b(key.encode(), digest_size=15).digest())


def item(operation: str, index: str, key: str, document: Json | None, **conditions: object) -> bytes:
    """`conditions` are OpenSearch's own: a version, or the sequence number that the document must still have."""
    action = orjson.dumps({operation: {"_index": index, "_id": document_id(key), **conditions}})
    return action + b"\n" if document is None else b"%b\n%b\n" % (action, orjson.dumps(document))


def versioned(index: str, key: str, document: Json, version: int) -> bytes:
    """An item that has no effect on a document with a later version.

    The same version is written again, since the first write may not have reached every copy of the shard.
    """
    return item("index", index, key, document, version=version, version_type="external_gte")


class BulkWriter:
    """One thread calls it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._senders = ThreadPoolExecutor(IN_FLIGHT, "bulk")
        self._under_way: list[Future[list[bool]]] = []

    def submit(self, items: Sequence[bytes]) -> None:
        """Write in the background. It is for items whose order does not matter."""
        if items:
            self._under_way.append(self._senders.submit(self.send, items))

    def take_submitted(self) -> list[Future[list[bool]]]:
        taken, self._under_way = self._under_way, []
        return taken

    def send(self, items: Sequence[bytes]) -> list[bool]:
        """For each item, whether it was applied; if not, its condition failed. Raises Unavailable for all else."""
        applied: list[bool] = []
        try:
            for request in _requests(items):
                applied += self._send(request)
        except Unavailable:
            _FAILED.inc(len(items) - len(applied))
            raise
        return applied

    def close(self) -> None:
        self._senders.shutdown(wait=False, cancel_futures=True)

    def _send(self, items: Sequence[bytes]) -> list[bool]:
        applied, left = [False] * len(items), list(range(len(items)))
        for pause in (*_PAUSES, None):
            answers, busy = self._request([items[n] for n in left]), dict[int, Json]()
            for n, answer in zip(left, answers, strict=True):
                if "error" not in answer or answer["status"] == 409:
                    applied[n] = "error" not in answer
                elif answer["status"] in (429, 503) and pause:
                    busy[n] = answer
                else:
                    raise self._connection.rejection(answer["status"], answer["error"])
            _RETRIED.inc(len(busy))
            if not (left := list(busy)):
                break
            time.sleep(pause or 0)
        _APPLIED.inc(sum(applied))
        _OUTDATED.inc(len(items) - sum(applied))
        return applied

    def _request(self, items: Sequence[bytes]) -> list[Json]:
        try:
            with BULK_SECONDS.time(), self._connection.client() as client:
                # Without an alias, a write to an index that is gone would make a new one, with no mapping.
                answer = client.bulk(body=b"".join(items), require_alias=True, filter_path=_ANSWER)
        except Rejected as rejection:
            if rejection.status != 429:
                raise
            return [{"status": 429, "error": {}}] * len(items)
        return [result for one in answer["items"] for result in one.values()]


def _requests(items: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    start = size = 0
    for n, one in enumerate(items):
        if size and size + len(one) > REQUEST_BYTES:
            yield items[start:n]
            start, size = n, 0
        size += len(one)
    if size:
        yield items[start:]

"""Telling search what a generation says of each page.

The job follows the topic that the signals go to, and keeps a hash of each. So it sends the difference from what the
topic really holds, whichever worker wrote that and whatever crashed in between.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from sinks.links.sources import SourceView
from topics.catalogue import PAGE_SIGNALS
from topics.internal.links import PageSignals
from topics.kafka.clients import partition_of
from topics.packing import digest, pack
from topics.topic import Message

SIGNALS = "signals"


def hash_of(signals: PageSignals) -> bytes:
    return digest(pack(signals)).to_bytes(8)


def changed_signals(
    wanted: Iterable[tuple[bytes, PageSignals]], view: SourceView, partitions: int
) -> Iterator[Message]:
    """`wanted` is sorted by URL. A page that is no longer in it gets a tombstone."""
    for url, rows in groupby(heapq.merge(wanted, view.rows(SIGNALS), key=itemgetter(0)), itemgetter(0)):
        first, *held = (value for _, value in rows)
        if not isinstance(first, PageSignals) or held != [hash_of(first)]:
            value = PAGE_SIGNALS.encode(first) if isinstance(first, PageSignals) else None
            yield Message(PAGE_SIGNALS.name, partition_of(url.decode(), partitions), url, value)

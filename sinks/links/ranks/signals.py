"""Telling search what a generation says of each page.

The sink follows the topic that the signals go to, and keeps a stamp of each. So what is sent is the difference from
what the topic really holds, whichever replica wrote it and whatever crashed in between.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from sinks.links.view import LinkView
from topics.internal.links import PageSignals
from topics.packing import digest, pack

SIGNALS = "signals"


def stamp_of(signals: PageSignals) -> bytes:
    return digest(pack(signals)).to_bytes(8)


def changed_signals(
    wanted: Iterable[tuple[bytes, PageSignals]], view: LinkView
) -> Iterator[tuple[str, PageSignals | None]]:
    """`wanted` comes by URL. None takes back the signals of a page."""
    for url, rows in groupby(heapq.merge(wanted, view.rows(SIGNALS), key=itemgetter(0)), itemgetter(0)):
        first, *held = (value for _, value in rows)
        if not isinstance(first, PageSignals):
            yield url.decode(), None
        elif held != [stamp_of(first)]:
            yield url.decode(), first

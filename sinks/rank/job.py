"""One round of ranking: compute a generation, tell search what changed, and switch the replicas over."""

import logging
from itertools import chain, islice

from sinks.job import Flow
from sinks.rank.building import build
from sinks.rank.signals import changed_signals
from sinks.rank.sink import RankSink
from sinks.ranks.generations import chunk_messages
from topics.internal.links import RankRequest
from topics.settings import KafkaSettings

log = logging.getLogger(__name__)

_SEND_MESSAGES = 2000


def run(sink: RankSink, request: RankRequest, flow: Flow) -> None:
    generations, view = sink.ranks.generations, sink.read()
    generations.load()
    if (last := generations.current) and not generations.has_leftovers():
        superseded = request.after is not None and last.summary.generation > request.after
        if superseded or not sink.ranks.is_stale(view.checksum()):
            return
    tombstones = generations.tombstones()
    summary, files, signals = build(view, sink.ranks.inputs(), last)
    chunks, pointer = chunk_messages(files)
    # The chunks go first: if the job dies later, they tell the next one that the signals may be half sent.
    unsent = chain(chunks, changed_signals(signals, view, sink.settings.get(KafkaSettings).partitions))
    while messages := list(islice(unsent, _SEND_MESSAGES)):
        flow.send(messages)
    flow.send([pointer])
    flow.send(tombstones)
    log.info("Published rank generation %d, of %d sites and %d pages", summary.generation, summary.sites, summary.pages)
    for warning in summary.warnings[:20]:
        log.warning("%s", warning)

"""Verifying the candidates that the dedup stage has named. Shingles travel only here, where buckets have collided."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from processors.duplicates.sketch import PRECEDENCE_LENGTH, Sketch, raw_sketch_of, sketch_of
from processors.duplicates.traces import is_trace_id, review_id_of, trace_id
from processors.duplicates.verdicts import Verification, first_original, limits_for
from processors.records.state import RecordState
from processors.records.versions import Versions
from streams.records.channels import Outgoing
from streams.stage import Context
from topics.internal.requests import PeerRequest
from topics.packing import digest, pack, unpack
from topics.pages import PageText
from topics.reviews import Review


def verification_request(kind: str, text: Review | PageText, state: RecordState, context: Context) -> Outgoing:
    """The text's sketch, for the owner of each of its candidates."""
    candidates = sorted({candidate for body in state.bodies("sketch") for candidate in unpack(body, list[str])})
    if not candidates or not (sketch := sketch_of(text, context.rules)):
        return Outgoing("verify")
    owned, limits, sketch.keys = defaultdict(list), limits_for(kind, context.rules), []
    for candidate in candidates:
        owned[context.partition_of(review_id_of(candidate[PRECEDENCE_LENGTH:].partition(":")[2]))].append(candidate)
    bodies = {partition: pack(Verification(sketch, limits, some)) for partition, some in owned.items()}
    return Outgoing("verify", bodies, digest(b"".join(bodies.values())))


def verify(requests: Sequence[PeerRequest], versions: Versions, context: Context) -> None:
    """Reply to other owners with the earliest text here that theirs is a copy of. Nothing is stored."""

    @cache
    def sketch(key: str) -> Sketch | None:
        if not (entry := versions.entries.get(review_id_of(key))) or not (current := entry.current):
            return None
        if is_trace_id(key):
            traces = (trace for trace in current.traces if trace.erased and trace_id(current.key, trace) == key)
            return next((unpack(trace.sketch, Sketch) for trace in traces), None)
        return raw_sketch_of(current.record) if isinstance(current.record, Review | PageText) else None

    for request in requests:
        if request.body:
            context.reply(request, first_original(unpack(request.body, Verification), sketch))

"""One partition's records, each taken from its newest version through requests and replies to its document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.msgpack import encode

from processors.duplicates.sketch import raw_sketch
from processors.records.analysis import analyze
from processors.records.ballots import wording_of
from processors.records.documents import page_document, processing_document, review_document
from processors.records.state import UNKNOWN_HEAD, RecordState
from processors.records.versions import Versions
from processors.state.slices import slices
from processors.text.arrays import tokenize
from streams.monitoring.document_metrics import DocumentCounts
from streams.records.catalogs import Catalogs
from streams.records.channels import Outbox, Outgoing, request
from streams.records.decisions import effect_of, published_under
from streams.records.memberships import Memberships
from streams.records.requests import page_requests, review_requests, trace_requests
from streams.records.verification import verification_request
from streams.stage import Context
from topics.catalogue import DOCUMENTS
from topics.decisions import Decision
from topics.events import Change, Kind, Record
from topics.internal.requests import PeerRequest, Reply
from topics.internal.votes import Wording
from topics.packing import decoder
from topics.pages import PageText
from topics.reviews import Review

STATES = "states"

Name = tuple[Kind, str]

_read_state, _BLANK = decoder(RecordState).decode, encode(RecordState())


class RecordOwner:
    def __init__(self, context: Context, versions: Versions, catalogs: Catalogs) -> None:
        self._context, self._versions, self._catalogs = context, versions, catalogs
        self._states, self._outbox = context.tables.table(STATES), Outbox(context)
        self._memberships = Memberships(context, self._outbox)
        self.counts = DocumentCounts()

    def take_versions(self, current: dict[Name, Change | None], *, arrived: bool) -> None:
        """Send what each record's current version calls for. Unless it has just `arrived`, this is a rescan."""
        with self._editing(current) as states:
            for (kind, key), change in current.items():
                record, state = change.record if change else None, states[kind, key]
                requests = list(trace_requests(change, self._context)) if change and change.traces else []
                if kind == "decision":
                    requests += self._take_decision(key, change, state)
                elif kind == "object":
                    requests += self._object_requests(change, state)
                else:
                    requests += self._requests(record, state)
                self._outbox.replace_all(kind, key, state, requests)
                if kind in ("review", "page"):
                    state.unverified = "sketch" in state.replies or "verify" in state.sent
                    self._advance(kind, key, change, state)
                if state.pending and arrived and change and change.arrival.posted and isinstance(record, Review):
                    self._outbox.publish(DOCUMENTS, change.key, state, processing_document(record))

    def take_replies(self, replies: Iterable[Reply]) -> None:
        about: dict[Name, list[Reply]] = defaultdict(list)
        for reply in replies:
            about[reply.kind, reply.id.partition("\0")[0]].append(reply)
        for names in slices(list(about)):
            with self._editing(names) as states:
                ready = []
                for name, state in states.items():
                    if name[0] == "object":
                        self._take_memberships(about[name], state)
                    elif _take_answers(about[name], state) and (state.can_verify or state.can_conclude):
                        ready.append(name)
                entries = self._versions.entries.get_many(f"{kind}:{key}" for kind, key in ready)
                for name, entry in zip(ready, entries, strict=True):
                    self._advance(*name, entry.current if entry else None, states[name])

    def take_lookups(self, requests: Sequence[PeerRequest]) -> None:
        members = [request.id.partition("\0")[2] for request in requests]
        rows = self._states.get_many([f"object:{member}".encode() for member in members])
        for lookup, row in zip(requests, rows, strict=True):
            take = self._memberships.take_link if lookup.role == "link" else self._memberships.take_lookup
            take(lookup, _read_state(row) if row else RecordState())

    @contextmanager
    def _editing(self, names: Iterable[Name]) -> Iterator[dict[Name, RecordState]]:
        """The states of some records. Those that have changed are stored afterwards."""
        keys = {name: f"{name[0]}:{name[1]}".encode() for name in names}
        rows = self._states.get_many(list(keys.values()))
        states = {name: _read_state(row) if row else RecordState() for name, row in zip(keys, rows, strict=True)}
        yield states
        for key, old, state in zip(keys.values(), rows, states.values(), strict=True):
            if (new := encode(state)) != (old or _BLANK):
                self._states.writes[key] = None if new == _BLANK else new

    def _requests(self, record: Record | None, state: RecordState) -> Iterable[Outgoing]:
        context, state.analysis, state.wording = self._context, None, Wording()
        if isinstance(record, Review):
            tokens = tokenize(record.full_text)
            state.analysis = analyze(record, tokens, context.rules)
            state.wording = wording_of(sketch := raw_sketch(record, tokens))
            return review_requests(record, tokens, sketch, context, self._catalogs)
        return page_requests(record, context) if isinstance(record, PageText) else ()

    def _object_requests(self, change: Change | None, state: RecordState) -> Sequence[Outgoing]:
        if not (change and (outgoing := self._catalogs.object_request(change))):
            return ()
        if "object" not in state.sent and state.head is None:
            state.head = UNKNOWN_HEAD
        return [outgoing]

    def _take_decision(self, key: str, change: Change | None, state: RecordState) -> Sequence[Outgoing]:
        effect = None
        if change and isinstance(change.record, Decision):
            effect = effect_of(change.record, self._context, self._catalogs, change.version.time)
        if place := published_under(key, self._context.partition):
            self._outbox.publish(*place, state, effect.value if effect else None)
        return effect.requests if effect else ()

    def _take_memberships(self, replies: list[Reply], state: RecordState) -> None:
        for reply in replies:
            if changed := self._memberships.take_reply(reply, state):
                self.counts.add("object", changed.cluster)

    def _advance(self, kind: Kind, key: str, change: Change | None, state: RecordState) -> None:
        """Have a text's candidates verified once all are known, and publish its document once no reply is due."""
        outbox, context = self._outbox, self._context
        text = change.record if change and isinstance(change.record, Review | PageText) else None
        if state.can_verify:
            # It is sent even if it is unchanged, since the text of a candidate may have changed.
            verification = verification_request(kind, text, state, context) if text else Outgoing("verify")
            outbox.send(kind, key, state, verification, again=True)
            state.unverified = False
        if not state.can_conclude:
            return
        review, ballot = None, None
        if change and isinstance(text, Review):
            review, ballot = review_document(text, change.version.time, state, context.rules)
        if ballot:
            partitions = [context.partition_of(ballot.vote.head)]
            outbox.send(kind, key, state, request("vote", ballot, partitions, awaited=ballot.is_awaited))
        elif "vote" in state.sent:
            outbox.send(kind, key, state, Outgoing("vote"))
        document = page_document(text, state) if isinstance(text, PageText) else review
        if not state.pending and outbox.publish(DOCUMENTS, f"{kind}:{key}", state, document):
            self.counts.add(kind, document)


def _take_answers(replies: list[Reply], state: RecordState) -> bool:
    """Take in the replies about a review or a page. Returns whether any of them counts."""
    taken = False
    for reply in replies:
        _, separator, suffix = reply.id.partition("\0")
        if state.take_reply(reply.role + separator + suffix, reply):
            taken = True
            if reply.role == "sketch" and (reply.body or "verify" in state.sent):
                state.unverified = True
    return taken

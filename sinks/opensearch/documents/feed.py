"""From the topics of the documents sink to documents in OpenSearch."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec

from processors.text.terms import ANALYSIS
from sinks.documents.changes import MOVES_KEPT, moved_members
from sinks.documents.lists import cursor_of, lists_of, queues_of
from sinks.documents.ratings import Rating
from sinks.documents.unlinked import unlinked_mention
from sinks.opensearch.bulk import BulkWriter, versioned
from sinks.opensearch.client import Connection, Json
from sinks.opensearch.documents.layout import INDEX_OF, Part, Stamp, decode_parts, index_bodies, rules_of, stamp_fields
from sinks.opensearch.feed import Feed, Stored, Update
from sinks.opensearch.indexes import Indexes
from sinks.opensearch.search.fields import FieldMaker, rating_fields
from sinks.opensearch.search.vocabulary import Vocabulary, forget_words
from sinks.search.records import Type, linked_page
from topics.catalogue import CLUSTERS, INCIDENTS, PAGE_SIGNALS, RATINGS
from topics.internal.links import PageSignals
from topics.internal.votes import Incident
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument
from topics.topic import Form, Topic

_MODELS: dict[str, Any] = {"object": Cluster, "rating": Rating, "page": PageDocument, "signals": PageSignals}
_DECODERS = {name: msgspec.json.Decoder(model | None).decode for name, model in _MODELS.items()}


class DocumentFeed(Feed):
    def __init__(self, connection: Connection, indexes: Indexes, writer: BulkWriter) -> None:
        super().__init__(connection, indexes, writer)
        self._rules, self._position = rules_of(indexes.definition), 0
        self._fields = FieldMaker(self._rules, Vocabulary(indexes, writer, connection.settings.purge_seconds).add)

    @staticmethod
    def index_bodies(definition: str) -> dict[str, Json]:
        return index_bodies(rules_of(definition))

    @staticmethod
    def understands(definition: str) -> bool:
        return rules_of(definition).analysis <= ANALYSIS

    def apply(self, topic: Topic[Any], updates: Sequence[Update]) -> None:
        if topic is INCIDENTS:
            index = self.indexes.writing(INDEX_OF["incident"])
            self.writer.submit([versioned(index, u.key, _incident(u.value), u.version) for u in updates])
        elif topic is CLUSTERS or topic is RATINGS:
            self._put_parts("object", "object" if topic is CLUSTERS else "rating", topic, updates)
        elif topic is PAGE_SIGNALS:
            self._put_parts("page", "signals", topic, updates)
        else:
            by_type: dict[str, list[Update]] = {"review": [], "page": []}
            for key, document, message in updates:
                kind, _, record_id = key.partition(":")
                by_type[kind].append(Update(record_id, document, message))
            self._put_reviews(by_type["review"])
            self._put_parts("page", "page", topic, by_type["page"])

    def forget_unused(self, seconds: float) -> None:
        searched = {kind: (self.indexes.name(INDEX_OF[kind]), s.searched) for kind, s in self._rules.schemas.items()}
        forget_words(self.connection, self.indexes, self.writer, searched, seconds)

    def _put_reviews(self, updates: Sequence[Update]) -> None:
        searched = self._fields.of("review", [update.value for update in updates if update.value])
        index, items = self.indexes.writing(INDEX_OF["review"]), []
        for update in updates:
            key, review, message = update
            stamp = self._stamp(update)
            document = {"id": key} | stamp_fields("review", stamp)
            if review:
                document |= _review(review) | searched.get(key, {})
                document["data"] = (message.value or b"").decode()
            items.append(versioned(index, key, document, stamp.version))
        self.writer.submit(items)

    def _put_parts(self, kind: Type, name: str, topic: Topic[Any], updates: Sequence[Update]) -> None:
        """Replace the part `name` of each update's document, unless that part is already as new."""

        def merge(stored: Stored) -> list[Json]:
            all_parts = {}
            for update, data in stored:
                parts = all_parts[update.key] = decode_parts(data or "{}")
                if name not in parts or parts[name].version < update.version:
                    parts[name] = self._part(name, parts.get(name), topic, update)
            return self._joined(kind, all_parts)

        self.read_modify_write(INDEX_OF[kind], updates, merge)

    def _part(self, name: str, old: Part | None, topic: Topic[Any], update: Update) -> Part:
        value = update.message.value if topic.form is Form.PUBLIC else None
        part = Part(update.version, msgspec.Raw(value or msgspec.json.encode(update.value)))
        if old and bytes(old.value) == bytes(part.value):
            return msgspec.structs.replace(old, version=update.version)
        if name != "signals" and (old or not part.deleted):
            part.changed = self._stamp(update)
        if name == "object" and part.changed:
            moved = moved_members(_DECODERS[name](old.value) if old else None, update.value)
            moves = [(member, joined, update.version, part.changed.position) for member, joined in moved.items()]
            part.moves = [*moves, *(move for move in (old.moves if old else ()) if move[0] not in moved)][:MOVES_KEPT]
        return part

    def _joined(self, kind: Type, all_parts: dict[str, dict[str, Part]]) -> list[Json]:
        documents, records = dict[str, Json](), []
        for key, parts in all_parts.items():
            values = {name: _DECODERS[name](part.value) for name, part in parts.items() if not part.deleted}
            document: Json = {"id": key, "holds": list(values), "data": msgspec.json.encode(parts).decode()}
            documents[key] = document
            for name, part in parts.items():
                document |= stamp_fields(name, part.changed) if part.changed else {}
            if cluster := values.get("object"):
                records.append(cluster)
                document |= {"members": [*cluster.members, *cluster.former_ids], "records": len(cluster.members)}
                document |= rating_fields(values.get("rating"))
            elif page := values.get("page"):
                records.append(linked := linked_page(page, values.get("signals")))
                document["status"] = linked.status
        searched = self._fields.of(kind, records)
        return [document | searched.get(key, {}) for key, document in documents.items()]

    def _stamp(self, update: Update) -> Stamp:
        self._position = max(self._position + 1, time.time_ns() // 1000)
        return Stamp(update.message.partition, update.message.offset, update.version, self._position)


def _review(review: ReviewDocument) -> Json:
    document: Json = {"holds": "review", "status": review.status}
    for name, date in lists_of(review):
        document.setdefault("lists", []).append(name)
        document[cursor_field(name)] = cursor_of(date, review.id)
    if author := review.author_key:
        document["author"] = author
    if mention := unlinked_mention(review):
        document["unlinked"] = mention
    return document


def cursor_field(name: str) -> str:
    """What orders a list. In those of a burst, a date that is out of range counts as none."""
    return "burst_cursor" if name.startswith(("burst/", "waiting/")) else "cursor"


def _incident(incident: Incident | None) -> Json:
    if not incident:
        return {}
    listed = {"lists": queues_of(incident), "cursor": cursor_of(incident.first_day, incident.id)}
    return {"id": incident.id, "holds": "incident", "data": msgspec.json.encode(incident).decode()} | listed

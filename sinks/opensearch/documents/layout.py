"""The indexes of the documents sink, and what a document in them stores.

A review or an incident follows one Kafka key. A search ranks a cluster by its rating and a page by its link signals, so
those pairs share a document, in which each *part* follows a key of its own.
"""

from base64 import b64decode, b64encode
from functools import lru_cache

import msgspec

from sinks.opensearch.client import Json
from sinks.opensearch.indexes import COLUMN, KEYWORD, SORTED_KEYWORD, index_body
from sinks.opensearch.search.fields import ANALYSIS_SETTINGS, search_mappings, similarities
from sinks.opensearch.search.vocabulary import WORDS, WORDS_BODY
from sinks.search.rules import IndexRules
from topics.packing import pack, unpack

INDEX_OF = {"review": "reviews", "page": "pages", "object": "objects", "rating": "objects", "incident": "incidents"}


class Stamp(msgspec.Struct, array_like=True):
    """A change's place in the feed."""

    partition: int
    offset: int
    version: int
    position: int  # microseconds since 1970, by its worker's clock


class Part(msgspec.Struct):
    version: int
    value: msgspec.Raw  # null once it is deleted
    changed: Stamp | None = None  # by the last version that differed from the one before
    moves: list[tuple[str, bool, int, int]] = []  # a member, whether it joined, and that change's version and position

    @property
    def deleted(self) -> bool:
        return len(self.value) == 4 and bytes(self.value) == b"null"


decode_parts = msgspec.json.Decoder(dict[str, Part]).decode


def definition_of(rules: IndexRules) -> str:
    return b64encode(pack(rules)).decode()


@lru_cache(4)
def rules_of(definition: str) -> IndexRules:
    return unpack(b64decode(definition), IndexRules)


def stamp_fields(kind: str, stamp: Stamp) -> Json:
    return {
        f"{kind}_partition": stamp.partition,
        f"{kind}_offset": stamp.offset,
        f"{kind}_version": stamp.version,
        f"{kind}_position": stamp.position,
    }


def index_bodies(rules: IndexRules) -> dict[str, Json]:
    # `holds` names what a document has now, which for a tombstone is nothing.
    listed = {"id": SORTED_KEYWORD, "holds": SORTED_KEYWORD, "lists": KEYWORD, "cursor": SORTED_KEYWORD}
    own: dict[str, Json] = {
        "review": listed | dict.fromkeys(("burst_cursor", "status", "unlinked"), SORTED_KEYWORD) | {"author": KEYWORD},
        "page": dict.fromkeys(("id", "holds", "status"), SORTED_KEYWORD),
        "object": dict.fromkeys(("id", "holds"), SORTED_KEYWORD) | {"members": KEYWORD, "records": COLUMN},
    }
    bodies = {INDEX_OF["incident"]: index_body(listed | {"burst_cursor": SORTED_KEYWORD}), WORDS: WORDS_BODY}
    for kind, schema in rules.schemas.items():
        stamps = _stamp_mappings(kind) | (_stamp_mappings("rating") if kind == "object" else {})
        settings = {"analysis": ANALYSIS_SETTINGS, "similarity": similarities(schema)}
        bodies[INDEX_OF[kind]] = index_body(own[kind] | stamps | search_mappings(schema), settings)
    return bodies


def _stamp_mappings(kind: str) -> Json:
    fields = {"partition": KEYWORD, "offset": COLUMN, "version": {"type": "long"}, "position": {"type": "long"}}
    return {f"{kind}_{name}": mapping for name, mapping in fields.items()}

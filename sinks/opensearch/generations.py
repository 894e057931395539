"""Which indexes serve a sink and which are being built, as all workers and replicas agree through one document.

A *generation* is a set of indexes with a consumer group of its own. A new one reads the sink's topics from their
beginning while the old one goes on serving.
"""

import secrets
import time

import msgspec

from sinks.opensearch.client import Connection, Json, Rejected
from sinks.opensearch.feeds import FEEDS
from sinks.opensearch.indexes import Indexes, data_of, index_body, unchanged
from topics.catalogue import DOCUMENTS
from topics.packing import digest
from topics.settings import KafkaSettings

_INDEX_SETTINGS = {"refresh_interval": "1s", "merge.policy.expunge_deletes_allowed": 0}


class Design(msgspec.Struct, frozen=True):
    """A change to any of it calls for a new generation."""

    definition: str
    layout: int
    shards: int  # as the settings give them
    log: str  # the ids of the topics


class Generation(msgspec.Struct):
    id: str
    design: Design
    indexes: list[str]  # their short names
    complete_at: float  # it has seen every delete from before this time
    retired_at: float = 0


class Manifest(msgspec.Struct):
    serving: Generation | None = None
    building: Generation | None = None
    retired: list[Generation] = []  # they are still fed, until the replicas have left them
    purge_began: float = 0
    purged_at: float = 0  # when the last purge that ended had begun

    @property
    def generations(self) -> list[Generation]:
        return [*filter(None, (self.serving, self.building)), *self.retired]


def installation_name(kafka: KafkaSettings, topic_ids: dict[str, str]) -> str:
    """What the names of all its indexes start with. Two installations with one prefix differ in their topics' ids."""
    return f"{kafka.prefix.lower().lstrip('._-') or 'molva'}-{digest(topic_ids[DOCUMENTS.name].encode()) >> 24:010x}"


def drop_installation(connection: Connection, installation: str) -> int:
    """Delete all its indexes, and return how many there were."""
    with connection.client() as client:
        names = list(client.indices.get_alias(index=f"{installation}-*"))
        for name in names:  # a cluster may forbid deleting by a pattern
            client.indices.delete(index=name, ignore_unavailable=True)
    return len(names)


class Generations:
    """Of one sink."""

    def __init__(self, connection: Connection, installation: str, sink: str) -> None:
        self.connection, self.sink, self._installation = connection, sink, installation
        self._manifests = f"{installation}-manifests"

    def indexes(self, generation: Generation) -> Indexes:
        return Indexes(self._installation, generation.id, generation.design.definition)

    def names(self, generation: Generation) -> list[str]:
        return list(map(self.indexes(generation).name, generation.indexes))

    def group(self, generation: Generation) -> str:
        """The name of its consumer group, without the prefix."""
        return f"opensearch-{self.sink}-{generation.id}"

    def read(self) -> tuple[Manifest, Json]:
        """The manifest, and the condition under which it may be replaced."""
        try:
            (found,) = self.connection.get_many(self._manifests, [self.sink])
        except Rejected as rejection:
            if "index_not_found_exception" not in rejection.types:
                raise
            found = None
        if not found:
            return Manifest(), {"op_type": "create"}
        manifest = msgspec.json.decode(data_of(found) or "", type=Manifest)
        return manifest, unchanged(found)

    def write(self, manifest: Manifest, condition: Json) -> bool:
        """False if someone else has replaced it since it was read."""
        if "op_type" in condition:
            self._create(self._manifests, index_body({}), shards=1)
        try:
            with self.connection.client() as client:
                body = {"data": msgspec.json.encode(manifest).decode()}
                client.index(index=self._manifests, id=self.sink, body=body, params=dict(condition))
        except Rejected as rejection:
            if rejection.status != 409:
                raise
            return False
        return True

    def create(self, design: Design) -> Generation:
        bodies = FEEDS[self.sink].index_bodies(design.definition)
        generation = Generation(secrets.token_hex(4), design, list(bodies), time.time())
        with self.connection.client() as client:
            shards = design.shards or client.cluster.health()["number_of_data_nodes"]
        indexes = self.indexes(generation)
        try:
            for short, body in bodies.items():
                self._create(indexes.name(short), body | {"aliases": {indexes.writing(short): {}}}, shards)
        except Rejected:
            self.drop(generation)
            raise
        return generation

    def is_whole(self, generation: Generation) -> bool:
        with self.connection.client() as client:
            return bool(client.indices.exists(index=",".join(self.names(generation))))

    def swap_aliases(self, generation: Generation) -> None:
        """Point the installation's aliases to a generation, all at once."""
        indexes, actions = self.indexes(generation), list[Json]()
        with self.connection.client() as client:
            held = client.indices.get_alias(index=f"{self._installation}-*")
            for short in generation.indexes:
                own, alias = indexes.name(short), indexes.alias(short)
                others = (name for name, found in held.items() if alias in found["aliases"] and name != own)
                actions += [{"remove": {"index": name, "alias": alias}} for name in others]
                actions.append({"add": {"index": own, "alias": alias}})
            client.indices.update_aliases(body={"actions": actions})

    def set_replicas(self, generation: Generation) -> None:
        with self.connection.client() as client:
            client.indices.put_settings(index=",".join(self.names(generation)), body=self._replicas)

    def drop(self, generation: Generation) -> None:
        with self.connection.client() as client:
            client.indices.delete(index=",".join(self.names(generation)), ignore_unavailable=True)

    @property
    def _replicas(self) -> Json:
        return {"auto_expand_replicas": f"0-{self.connection.settings.replicas}"}

    def _create(self, name: str, body: Json, shards: int) -> None:
        settings = body["settings"] | _INDEX_SETTINGS | self._replicas | {"number_of_shards": shards}
        try:
            with self.connection.client() as client:
                client.indices.create(index=name, body=body | {"settings": settings})
        except Rejected as rejection:
            if "resource_already_exists_exception" not in rejection.types:
                raise

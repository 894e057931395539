"""The clustering job's tables: source records, decisions, and the members of each live cluster."""

from collections.abc import Sequence
from typing import Any

from sinks.identity.sink import IdentitySink
from topics.catalogue import CLUSTERS
from topics.internal.identity import Member, Note
from topics.topic import Topic


class ClusteringSink(IdentitySink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is CLUSTERS:
            for head, cluster in records:
                self.tables.records("members", list[str]).put(head, cluster and cluster.members)
        else:
            wanted = (row for row in records if not row[0].startswith("note\0moderation/"))
            super().apply(topic, [(key, fact if isinstance(fact, Member | Note) else None) for key, fact in wanted])

    def heads(self) -> dict[str, str]:
        """The id of each record's live cluster."""
        clusters = self.store.view().records("members", list[str]).scan()
        return {member: head for head, members in clusters for member in members}


SINK = ClusteringSink

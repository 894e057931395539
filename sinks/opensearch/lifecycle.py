"""Starting, promoting, retiring and purging generations. Every replica does this, and the manifest settles who wins."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from copy import deepcopy

from sinks.opensearch.bulk import BulkWriter
from sinks.opensearch.feeds import FEEDS
from sinks.opensearch.generations import Design, Generation, Generations, Manifest
from topics.kafka.provision import TOMBSTONE_MS

log = logging.getLogger(__name__)

RETIRED_SECONDS = 60.0
"""How long replicas have to leave a generation before it is deleted."""

_MERGE_SECONDS = 24 * 3600


class Lifecycle:
    """Its methods block."""

    def __init__(self, generations: Generations) -> None:
        self._generations, self._sink = generations, generations.sink
        self._proposed: Design | None = None
        self._aliased = ""

    def tend(self, design: Design) -> Manifest:
        """Drop what is lost or retired, and start a generation if one is needed.

        A replica proposes its design once. If it insisted, two with different index rules would build for ever.
        """
        manifest = self._change(lambda manifest: self._tend(manifest, design))
        self._proposed = design
        if (serving := manifest.serving) and serving.id != self._aliased:
            self._generations.swap_aliases(serving)
            self._generations.set_replicas(serving)
            self._aliased = serving.id
        return manifest

    def note_complete(self, generation: Generation, moment: float, *, promote: bool) -> Manifest:
        """A generation has all that its topics held at a moment. With `promote`, one being built now serves."""

        def note(manifest: Manifest) -> None:
            for own in manifest.generations:
                if own.id == generation.id:
                    own.complete_at = max(own.complete_at, moment)
            if promote and manifest.building and manifest.building.id == generation.id:
                log.info("The OpenSearch generation %s of %s now serves.", generation.id, self._sink)
                if old := manifest.serving:
                    old.retired_at = time.time()
                    manifest.retired.append(old)
                manifest.serving, manifest.building = manifest.building, None

        return self._change(note)

    def purge_if_due(self) -> None:
        """Take deleted documents out of the segments and the translog, and their words out of the vocabulary."""
        connection, began = self._generations.connection, time.time()
        period = connection.settings.purge_seconds

        def claim(manifest: Manifest) -> None:
            if manifest.generations and began - manifest.purged_at >= period <= 4 * (began - manifest.purge_began):
                manifest.purge_began = began

        if (claimed := self._change(claim)).purge_began != began:
            return
        for generation in filter(None, (claimed.serving, claimed.building)):
            names = self._generations.names(generation)
            connection.refresh(names)
            with closing(BulkWriter(connection)) as writer:
                FEEDS[self._sink](connection, self._generations.indexes(generation), writer).forget_unused(period)
            connection.expunge_deletes(names, _MERGE_SECONDS)
        self._change(lambda manifest: setattr(manifest, "purged_at", began))

    def _tend(self, manifest: Manifest, design: Design) -> None:
        manifest.serving, manifest.building = (
            self._if_usable(g, design) for g in (manifest.serving, manifest.building)
        )
        manifest.retired = [one for one in manifest.retired if time.time() - one.retired_at < RETIRED_SECONDS]
        manifest.purged_at = manifest.purged_at or time.time()
        newest = manifest.building or manifest.serving
        if newest and (design in (newest.design, self._proposed) or newest.design.layout > design.layout):
            return
        manifest.building = None
        if not (manifest.serving and manifest.serving.design == design):
            manifest.building = self._generations.create(design)
            log.info("Building the OpenSearch generation %s of %s.", manifest.building.id, self._sink)

    def _if_usable(self, generation: Generation | None, design: Design) -> Generation | None:
        if not generation:
            return None
        if generation.design.log != design.log:
            reason = "its topics were made anew"
        elif time.time() - generation.complete_at > TOMBSTONE_MS / 1000:
            reason = "it has been behind for so long that Kafka has forgotten some deletes"
        elif not self._generations.is_whole(generation):
            reason = "one of its indexes is gone"
        else:
            return generation
        log.warning("Replacing the OpenSearch generation %s of %s: %s.", generation.id, self._sink, reason)
        return None

    def _change(self, change: Callable[[Manifest], None]) -> Manifest:
        """Change the manifest, again if another replica was quicker, and delete the indexes that it no longer names."""
        while True:
            old, condition = self._generations.read()
            change(new := deepcopy(old))
            if new == old:
                return new
            written = self._generations.write(new, condition)
            kept, other = (new, old) if written else (old, new)
            for generation in other.generations:
                if all(generation.id != one.id for one in kept.generations):
                    self._generations.drop(generation)
            if written:
                return new

"""One clustering run: fit fresh statistics, see what they change, and activate them."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from processors.matching.batch import Batch, with_statistics
from processors.matching.catalog import catalog_of, company_catalog
from processors.matching.clustering.regrouping import compare_clusterings
from processors.rules import RuleSet
from sinks.clustering.sink import ClusteringSink
from sinks.identity.rule_sets import Event, activation, active_rules, now, stored_rules, storing
from sinks.identity.runs import HEARTBEAT_SECONDS, report
from sinks.job import Flow
from topics.errors import Refused, Unavailable
from topics.internal.identity import pair_of
from topics.internal.runs import Run
from topics.kafka.publisher import to_message
from topics.packing import digest
from topics.settings import KafkaSettings

log = logging.getLogger(__name__)

_KEPT = 500  # records of runs
_COUNTED = 300_000  # records of a catalog


def run(sink: ClusteringSink, request: Run, flow: Flow) -> None:
    """A failure of Kafka or the disk is raised, so that the run is tried again. Any other ends the run as failed."""
    if (note := sink.read().note(f"run/{request.id}")) and note.value["status"] != "running":
        return
    kafka, finished = sink.settings.get(KafkaSettings), threading.Event()

    def publish(*events: Event) -> None:
        flow.send([to_message("decision", event, kafka) for event in events])

    def beat() -> None:
        while True:
            with suppress(Unavailable):
                publish(report(request))
            if finished.wait(HEARTBEAT_SECONDS):
                return

    (heartbeat := threading.Thread(target=beat, name="heartbeat")).start()
    try:
        _carry_out(sink, request, flow, publish)
    except Unavailable:
        raise
    except Refused as refusal:
        request.error = refusal.detail[:1000]
    except Exception:
        log.exception("Clustering run %s failed", request.id)
        request.error = "The worker's log has the cause."
    finally:
        finished.set()
        heartbeat.join()
    request.status, request.finished_at = "failed" if request.error else "done", now()
    expired = list(sink.read().notes("run"))[:-_KEPT]
    publish(report(request), *({"id": f"run/{key}", "deleted": True} for key, _ in expired))
    flow.settle()  # a second request for this run must find it finished


def _carry_out(sink: ClusteringSink, run: Run, flow: Flow, publish: Callable[..., None]) -> None:
    flow.settle()
    active = active_rules(sink.read())
    rules = _compute(sink, run, stored_rules(sink.read(), run.rule_set) if run.rule_set else active)
    run.result = rules.name
    publish(storing(rules))
    if not run.dry_run:
        flow.settle()
        if active_rules(sink.read()).name not in (active.name, rules.name):
            raise Refused("conflict", "Another rule set was activated during the run; start it again.")
        *stored, activating = activation(sink.read(), rules)
        publish(*stored, activating | {"run": run.id})
        flow.settle()


def _compute(sink: ClusteringSink, run: Run, base: RuleSet) -> RuleSet:
    """Sets the run's counts and examples, and returns the rule set with the new statistics."""
    identity, scope = sink.read(), company_catalog(run.country.upper()) if run.country else run.catalog
    members = (member for member in identity.members() if scope in (None, catalog_of(member.record)))
    if run.catalog and (size := dict(identity.catalog_sizes()).get(run.catalog, 0)) > _COUNTED:
        # Such a run starts by itself, so its memory must be bounded. It counts a sample, and compares nothing.
        sample = [member.record for member in members if digest(member.record.id.encode()) % size < _COUNTED]
        return with_statistics(base, Batch(sample, base).count())
    found = list(members)
    batch = Batch((member.record for member in found), base)
    counted = batch.count(run.region)
    if scope and not counted:
        where = ", ".join(filter(None, (run.region, run.country)))
        raise Refused("not_found", f"There are no companies in {where}." if where else f"There is no catalog {scope}.")
    batch.use(with_statistics(base, counted))
    decisions = {pair_of(name): note.value["same"] for name, note in identity.notes("pair")}
    after = batch.heads(decisions, {member.record.id: member.earlier for member in found if member.earlier})
    live = sink.heads()
    run.counts, run.examples = compare_clusterings({key: live.get(key, key) for key in after}, after)
    return batch.rules

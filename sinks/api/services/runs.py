"""Clustering runs: fit fresh statistics, see what they change, and activate them."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import asdict, replace

from processors.matching.batch import Batch, with_statistics
from processors.matching.catalog import catalog_of, company_catalog
from processors.matching.clustering.regrouping import compare_clusterings
from processors.rules import RuleSet
from sinks.api.route import Problem
from sinks.api.service import Receipt, Service
from sinks.api.services.rule_sets import activate, active_rules, now, settled_identity, store, stored_rules
from sinks.documents.sink import DocumentSink
from sinks.identity.sink import IdentitySink
from topics.errors import Refused, Unavailable
from topics.internal.identity import Note, pair_of
from topics.internal.runs import Run, RunRequest
from topics.validation.fields import instant

log = logging.getLogger(__name__)

_HEARTBEAT = 30
_KEPT = 500  # records of runs

_tasks: set[asyncio.Task[None]] = set()
_turns: WeakKeyDictionary[IdentitySink, asyncio.Lock] = WeakKeyDictionary()


def read_run(note: Note) -> Run:
    """A run whose service has stopped reporting on it was cut short."""
    run = msgspec.convert(note.value, Run)
    silent = datetime.now(UTC) - instant(run.seen_at, "seen_at") > timedelta(seconds=10 * _HEARTBEAT)
    return replace(run, status="interrupted") if run.status == "running" and silent else run


async def start_run(service: Service, request: RunRequest, key: str) -> tuple[Run, Receipt]:
    """Runs of one service take turns."""
    run = Run(**asdict(request), id=key, started_at=now(), seen_at=now())
    receipt = await _report(service, run)
    task = asyncio.create_task(_supervise(service, run))
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return replace(run), receipt


async def _supervise(service: Service, run: Run) -> None:
    work = asyncio.create_task(_carry_out(service, run))
    try:
        while not (await asyncio.wait([work], timeout=_HEARTBEAT))[0]:
            await _report(service, run)
        work.result()
        run.status = "done"
    except (Problem, Refused, Unavailable, TimeoutError) as error:
        run.status, run.error = "failed", str(error)[:1000]
    except Exception:
        log.exception("Clustering run %s failed", run.id)
        run.status, run.error = "failed", "The service's log has the cause."
    finally:
        work.cancel()
    run.finished_at = now()
    await _report(service, run)
    for old, _ in list(service.sink(IdentitySink).read().notes("run"))[:-_KEPT]:
        await service.publish_one("decision", {"id": f"run/{old}", "deleted": True})


async def _carry_out(service: Service, run: Run) -> None:
    async with _turns.setdefault(service.sink(IdentitySink), asyncio.Lock()):
        identity = await settled_identity(service)
        active = active_rules(identity)
        base = stored_rules(identity, run.rule_set) if run.rule_set else active
        rules = await asyncio.to_thread(_compute, service, run, base)
        run.result = rules.name
        await store(service, rules)
        if not run.dry_run:
            identity = await settled_identity(service)
            if active_rules(identity).name != active.name:
                raise Problem(409, "Another rule set was activated during the run; start it again.")
            await activate(service, identity, rules)
            await settled_identity(service)


def _compute(service: Service, run: Run, base: RuleSet) -> RuleSet:
    """Sets the run's counts and examples, and returns the rule set with the new statistics."""
    identity, documents = service.sink(IdentitySink).read(), service.sink(DocumentSink).read()
    scope = company_catalog(run.country.upper()) if run.country else None
    records = [record for record in identity.records() if scope in (None, catalog_of(record))]
    batch = Batch(records, base)
    counted = batch.count(run.region)
    if run.country and not counted:
        raise Problem(404, f"There are no companies in {', '.join(filter(None, (run.region, run.country)))}.")
    batch.use(with_statistics(base, counted))
    after = batch.heads({pair_of(name): note.value["same"] for name, note in identity.notes("pair")})
    live = {member: head for head, cluster in documents.clusters.scan() for member in cluster.members}
    run.counts, run.examples = compare_clusterings({key: live.get(key, key) for key in after}, after)
    return batch.rules


async def _report(service: Service, run: Run) -> Receipt:
    run.seen_at = now()
    return await service.publish_one("decision", {"id": f"run/{run.id}", "value": msgspec.to_builtins(run)})

"""The records of clustering runs, which are the decisions `run/ID`."""

from datetime import UTC, datetime, timedelta

import msgspec

from sinks.identity.reader import Identity
from sinks.identity.rule_sets import Event, now
from topics.internal.runs import Run
from topics.validation.fields import instant

HEARTBEAT_SECONDS = 30


def report(run: Run) -> Event:
    """The decision that records a run as it is now."""
    return {"id": f"run/{run.id}", "value": msgspec.to_builtins(run) | {"seen_at": now()}}


def read_runs(identity: Identity) -> list[Run]:
    """The oldest first. One that is not reported on was interrupted, unless it waits for an earlier one that is."""
    runs = sorted((msgspec.convert(note.value, Run) for _, note in identity.notes("run")), key=lambda r: r.started_at)
    deadline, alive = datetime.now(UTC) - timedelta(seconds=10 * HEARTBEAT_SECONDS), False
    for run in runs:
        alive = alive or instant(run.seen_at, "seen_at") > deadline
        if run.status == "running" and not alive:
            run.status = "interrupted"
    return runs

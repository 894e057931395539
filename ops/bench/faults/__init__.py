"""Faults under load, on three brokers, two workers and two replicas. The size is the number of faults."""

import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import cycle, islice
from typing import Any

from ops.bench import Options
from ops.bench.faults.load import Load
from ops.bench.faults.rig import TIMEOUT, Rig
from ops.bench.harness.measure import agree
from ops.local.supervisor import Child
from ops.recovery.verify import verify
from streams.runtime.reader import Reader
from topics.catalogue import DEAD_LETTERS

Faults = dict[str, tuple[Callable[[Any, Child], None], str]]
"""By name, the rig's method that strikes and the role of its victim."""

FAULTS: Faults = {
    "kill_worker": (Rig.kill, "worker"),
    "kill_replica": (Rig.kill, "replica"),
    "kill_broker": (Rig.kill, "broker"),
    "restart_broker": (Rig.restart, "broker"),
    "pause_worker": (Rig.pause, "worker"),
    "wipe_worker": (Rig.wipe, "worker"),
    "wipe_replica": (Rig.wipe, "replica"),
    "damage_worker": (Rig.damage, "worker"),
    "damage_replica": (Rig.damage, "replica"),
    "cut_broker_logs": (Rig.cut_logs, "broker"),
    "cut_all_input_logs": (Rig.cut_inputs_everywhere, "broker"),
}
if sys.platform == "linux":  # elsewhere the limits of a running process cannot be changed
    FAULTS |= {"full_disk_worker": (Rig.fill_disk, "worker"), "full_disk_replica": (Rig.fill_disk, "replica")}

_REPLACED_WITH_OPENSEARCH = ("pause_worker", "wipe_replica", "damage_replica", "full_disk_replica")
"""There a worker is paused in mid-bulk, and the nodes hold what a replica would."""

SIZE, QUICK_SIZE = 30, len(FAULTS)


def schedule(rng: random.Random, *groups: Faults) -> Iterator[str]:
    """Each kind comes once before any comes again, a group at a time."""
    for group in cycle(groups):
        yield from rng.sample(list(group), len(group))


def run(options: Options) -> dict[str, object]:
    per_round = 5 if options.quick else 20
    if not options.opensearch:
        rig = Rig(options.scratch, options.partitions, options.seed)
        return _run(options, rig, Load(rig, options.seed, per_round), FAULTS)
    from ops.bench.faults.opensearch import OPENSEARCH_FAULTS, OpenSearchRig  # its client is an optional extra
    from ops.local.opensearch import local_cluster

    others = {name: fault for name, fault in FAULTS.items() if name not in _REPLACED_WITH_OPENSEARCH}
    with local_cluster(2, heap_mb=512, brief=True) as cluster:
        own = OpenSearchRig(options.scratch, options.partitions, options.seed, cluster)
        own.delete_for_good = (load := Load(own, options.seed, per_round)).delete_for_good
        return _run(options, own, load, OPENSEARCH_FAULTS, others) | own.counts


def _run(options: Options, rig: Rig, load: Load, *groups: Faults) -> dict[str, object]:
    rng, began, recoveries = random.Random(options.seed), time.monotonic(), defaultdict(list)
    faults = {name: fault for group in groups for name, fault in group.items()}
    try:
        rig.start()
        load.start()
        for number, name in enumerate(islice(schedule(rng, *groups), options.size), 1):
            strike, role = faults[name]
            victim = rng.choice(rig.roles[role])
            time.sleep(0.5 + rng.random())
            strike(rig, victim)
            ended = time.monotonic()
            rig.until(rig.flowing, f"recovery from {name}")
            recoveries[name].append(seconds := time.monotonic() - ended)
            print(f"{number}/{options.size} {name} ({victim.name}): recovered in {seconds:.1f} s", file=sys.stderr)
            rig.until(rig.healthy, f"full strength after {name}")
            rig.until(rig.losses_reported, f"a report of {name}")
        load.finish.set()
        load.join(TIMEOUT)
        agree(bool(load.counts["rounds"]), "the load did not run to its end")
        findings = _audit(rig, load, options)
    finally:
        load.finish.set()
        load.abandon.set()
        rig.stop()
    agree(not any(findings.values()), str({name: found[:5] for name, found in findings.items() if found}))
    times = sorted(seconds for measured in recoveries.values() for seconds in measured)
    return {
        "faults": len(times),
        "acknowledged_events": load.counts["acknowledged_events"] + len(load.bad_events),
        "refused_writes": load.counts["refused_writes"],
        **{name: len(found) for name, found in findings.items()},
        "reported_truncations": rig.reported_truncations,
        "unplanned_exits": rig.unplanned_exits,
        "recovery_median_s": statistics.median(times),
        "recovery_max_s": times[-1],
        **{f"recovery_max_s_{name}": max(recoveries[name]) for name in faults if name in recoveries},
        "wall_s": time.monotonic() - began,
    }


def _audit(rig: Rig, load: Load, options: Options) -> dict[str, list[Any]]:
    """What is wrong, by kind."""
    exports = []
    for replica in rig.replicas:
        replica.request("POST", "/v1/settle", b"", timeout=80)
        exports.append({kinds: list(replica.items(f"/v1/{kinds}")) for kinds in load.newest})
    served = exports[0]
    held = Counter(
        [("objects", member) for cluster in served["objects"] for member in cluster["members"]]
        + [(kinds, row["id"]) for kinds in ("reviews", "pages") for row in served[kinds]]
    )
    versions = {review["id"]: review["updated_at"] for review in served["reviews"]}
    newest = {(kinds, key): event for kinds, events in load.newest.items() for key, event in events.items()}
    lost: list[Any] = [
        record
        for record, event in newest.items()
        if "deleted" not in event
        and (record not in held or versions.get(record[1], event["updated_at"]) != event["updated_at"])
    ]
    letters = _dead_letters(rig)
    reports = [verify(rig.settings, replica, options.scratch, 80) for replica in rig.replicas]
    return {
        "lost": lost + sorted(load.bad_events - letters.keys()),
        "doubled": [key for counted in (held, letters) for key, times in counted.items() if times > 1],
        "revived": [record for record, event in newest.items() if "deleted" in event and record in held],
        "false_alarms": rig.false_alarms,
        "replica_differences": [kinds for kinds in served if served[kinds] != exports[1][kinds]],
        "verify_differences": [difference for report in reports for difference in report.differences.items()],
        **rig.findings(),
    }


def _dead_letters(rig: Rig) -> Counter[bytes]:
    with closing(Reader(rig.kafka)) as reader:
        spans = reader.spans([DEAD_LETTERS.name]).items()
        messages = (message for tp, span in spans for batch in reader.read(tp, span) for message in batch)
        return Counter(letter.payload for message in messages for letter in DEAD_LETTERS.decode(message))

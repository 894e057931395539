"""Two workers against one, on the work of the pipeline benchmark."""

from ops.bench import Options
from ops.bench.harness.flow import flow, make_work
from ops.bench.harness.measure import agree
from ops.bench.harness.system import running

SIZE, QUICK_SIZE = 200_000, 500


def run(options: Options) -> dict[str, object]:
    work, figures, stats = make_work(options), dict[str, float](), []
    for name, workers in (("one", 1), ("two", 2)):
        with running(options.scratch / name, "--workers", workers, "--partitions", options.partitions) as system:
            figures |= {f"{name}_{key}": value for key, value in flow(system, work).items()}
            stats.append(system.get("/v1/stats"))
    agree(stats[0] == stats[1], "the two runs hold other totals")
    return {**figures, "ratio": figures["two_events_per_s"] / figures["one_events_per_s"]}

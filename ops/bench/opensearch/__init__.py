"""Serving from OpenSearch: the sink beside a plain bulk loader, and then a replica and two sinks as the data grows.

Generated reviews go straight to the `documents` topic, so no stage runs. The size is the number of reviews.
"""

from ops.bench import Options
from ops.bench.harness.system import local_broker
from ops.bench.opensearch import growth, rates
from ops.bench.opensearch.installation import installation
from ops.local.opensearch import local_cluster
from topics.errors import MolvaError

SIZE, QUICK_SIZE = 1_000_000, 1000
_LEAST_SIZE = 1000


def run(options: Options) -> dict[str, object]:
    if options.size < _LEAST_SIZE or options.partitions < 2:
        raise MolvaError(f"This benchmark needs at least {_LEAST_SIZE} reviews, and two partitions for its two sinks.")
    figures: dict[str, object] = {"partitions": options.partitions}
    with local_cluster(brief=options.quick) as cluster, local_broker(options.scratch / "kafka") as brokers:
        if options.peer:
            with installation(options, "rates", brokers, cluster, sinks=1) as own:
                figures |= rates.run(own, options)
        with installation(options, "growth", brokers, cluster, sinks=2) as own:
            figures |= growth.run(own, options)
    return figures

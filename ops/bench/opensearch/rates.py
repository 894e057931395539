"""One sink and the plain loader fill indexes of the same design on one node, by turns."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ops.bench import Options
from ops.bench.harness.measure import agree, isolated
from ops.bench.opensearch.installation import Installation, cpu_seconds, message_of
from ops.bench.opensearch.loader import Preparer, load
from ops.bench.search.work import objects_for, reviews
from sinks.opensearch.generations import Generation, Generations, drop_installation
from sinks.opensearch.indexes import count
from topics.topic import Message

_WARM_ROUNDS, _ROUNDS, _MOST_IN_ROUND = 2, 4, 30_000

_Seconds = dict[str, float]


def run(own: Installation, options: Options) -> dict[str, float]:
    warm, rounds = (0, 1) if options.quick else (_WARM_ROUNDS, _ROUNDS)
    size, connection = min(options.size, _MOST_IN_ROUND), own.cluster.connection
    plain = Generations(connection, "loader", "documents")
    generation, path = plain.create(own.generation.design), options.scratch / "documents.tsv"
    preparer, total = Preparer(connection, plain.indexes(generation)), (warm + rounds) * size
    stream = enumerate(reviews(range(total), objects_for(total), options.seed))
    seconds, ratios, documents = Counter[str](), [], 0
    with own.waiting_for_sinks() as wait:
        for number in range(warm + rounds):
            messages = [replace(message_of(one, options.partitions), offset=n) for n, one in islice(stream, size)]
            written, spent = preparer.write(path, messages), _Seconds()
            turns = [partial(_sink, own, messages, wait), partial(_loader, own, path)]
            for turn in reversed(turns) if number % 2 else turns:
                spent |= turn()
            print(f"round {number + 1}: sink {spent['sink']:.1f} s, loader {spent['loader']:.1f} s", file=sys.stderr)
            if number >= warm:
                seconds.update(spent)
                ratios.append(spent["loader"] / spent["sink"])
                documents += written
    held = _held(own.generations, own.generation), _held(plain, generation)
    agree(held[0] == held[1] and held[0]["reviews"] == total, f"the sink and the loader wrote {held}")
    drop_installation(connection, "loader")
    return {
        "compared_reviews": rounds * size,
        "compared_documents": documents,
        "sink_reviews_per_s": rounds * size / seconds["sink"],
        "loader_reviews_per_s": rounds * size / seconds["loader"],
        "ratio": seconds["loader"] / seconds["sink"],
        "least_round_ratio": min(ratios),
        "most_round_ratio": max(ratios),
        **{name: value for name, value in seconds.items() if name.endswith("_cpu_s")},
    }


def _sink(own: Installation, messages: list[Message], wait: Callable[[], None]) -> _Seconds:
    """From the moment that the messages can be read until their offsets are committed."""
    with own.publishing(messages):
        node, sink, began = cpu_seconds(*own.cluster.nodes), cpu_seconds(*own.sinks), time.perf_counter()
    wait()
    spent = {"sink": time.perf_counter() - began, "sink_cpu_s": cpu_seconds(*own.sinks) - sink}
    own.rest()
    return spent | {"sink_node_cpu_s": cpu_seconds(*own.cluster.nodes) - node}


def _loader(own: Installation, path: Path) -> _Seconds:
    node = cpu_seconds(*own.cluster.nodes)
    cost = isolated(load, own.cluster.url, path)
    own.rest()
    return {"loader": cost.wall, "loader_cpu_s": cost.cpu, "loader_node_cpu_s": cpu_seconds(*own.cluster.nodes) - node}


def _held(generations: Generations, generation: Generation) -> dict[str, int]:
    generations.connection.refresh(names := generations.names(generation))
    found = (count(generations.connection, name, {"match_all": {}}) for name in names)
    return dict(zip(generation.indexes, found, strict=True))

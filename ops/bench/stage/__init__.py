"""One stateful stage on real Kafka: a running total per user, one message out for each 120-byte event in.

Each side first handles a few events, so that its start-up is not counted.
"""

import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import orjson
import platformdirs
import psutil
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from confluent_kafka.cimpl import NewTopic

from ops.bench import Options
from ops.bench.harness.measure import Cost, agree
from ops.bench.harness.system import local_broker
from ops.bench.stage.molva import NODE
from ops.local.supervisor import Child, stop_children
from topics.catalogue import DEAD_LETTERS, changelog
from topics.errors import MolvaError
from topics.kafka import clients
from topics.kafka.publisher import produce
from topics.settings import KafkaSettings
from topics.topic import Message

SIZE, QUICK_SIZE = 500_000, 5000

_QUIX = "quixstreams==3.28.1"
_USERS, _WARM_UP = 100_000, 1000
_FAUST_SHARE = 10  # it gets a tenth of the events, or it would take most of the run


def run(options: Options) -> dict[str, object]:
    sides = {"molva": ([sys.executable, "-P", "-m", NODE.name], options.size)}
    if options.peer:
        here = Path(__file__).parent
        sides["quix"] = ([_quix_python(), "-P", str(here / "quix_peer.py")], options.size)
        sides["faust"] = ([sys.executable, "-P", str(here / "faust_peer.py")], options.size // _FAUST_SHARE)
    figures: dict[str, object] = {}
    rates = {}
    with local_broker(options.scratch / "kafka") as address:
        for side, (command, count) in sides.items():
            kafka = KafkaSettings(brokers=address, prefix=side, partitions=1)
            child = Child(side, [*command, kafka.brokers, side, str(options.scratch / side)])
            child.log_file = options.scratch / f"{side}.log"
            cost = _measure(child, kafka, count, Random(options.seed))
            rates[side] = count / cost.cpu
            figures |= {f"{side}_events_per_cpu_s": rates[side], **cost.figures(side)}
    return figures | {f"ratio_to_{side}": rates["molva"] / rate for side, rate in rates.items() if side != "molva"}


def _measure(child: Child, kafka: KafkaSettings, count: int, rng: Random) -> Cost:
    admin, names = clients.admin(kafka), ("events", "totals", changelog(NODE.name).name, DEAD_LETTERS.name)
    for created in admin.create_topics([NewTopic(kafka.name(name), 1) for name in names]).values():
        created.result()
    expected, found = Counter[str](), dict[str, int]()
    child.start()
    try:
        with closing(clients.consumer(kafka, "bench")) as reader:
            reader.assign([TopicPartition(kafka.name("totals"), 0, OFFSET_BEGINNING)])
            _send(kafka, _WARM_UP, rng, expected)
            _receive(reader, child, _WARM_UP, found)
            process = psutil.Process(child.process.pid if child.process else None)
            cpu, wall = sum(process.cpu_times()[:2]), time.perf_counter()
            _send(kafka, count, rng, expected)
            _receive(reader, child, count, found)
            cost = Cost(
                sum(process.cpu_times()[:2]) - cpu, time.perf_counter() - wall, process.memory_info().rss / 2**20
            )
    finally:
        stop_children([child], timeout=0)
    agree(found == expected, f"the totals of {child.name} differ from a recount")
    return cost


def _send(kafka: KafkaSettings, count: int, rng: Random, totals: Counter[str]) -> None:
    producer, messages = clients.producer(kafka, {"compression.type": "none"}), []
    for _ in range(count):
        user, amount = f"user-{rng.randrange(_USERS):06}", rng.randrange(1, 100)
        totals[user] += amount
        event = {"user": user, "amount": amount, "note": rng.randbytes(38).hex()}
        messages.append(Message("events", 0, user.encode(), orjson.dumps(event)))
    for message in messages:
        produce(producer, kafka.name("events"), message)
    producer.flush()


def _receive(reader: Consumer, child: Child, count: int, totals: dict[str, int]) -> None:
    heard = time.monotonic()
    while count > 0:
        if not child.running or time.monotonic() - heard > 180:
            said = child.log_file.read_text()[-500:] if child.log_file else ""
            raise MolvaError(f"The {child.name} side stopped with {count} events left: {said}")
        for message in reader.consume(10_000, 0.05):
            if not message.error():
                row = orjson.loads(message.value() or b"")
                totals[row["user"]], count, heard = row["total"], count - 1, time.monotonic()


def _quix_python() -> str:
    """Quix Streams needs an older confluent-kafka than Molva does, so it gets an environment in the user's cache."""
    folder = platformdirs.user_cache_path("molva") / _QUIX.replace("==", "-")
    python = str(folder / "bin" / "python")
    if not (folder / "installed").exists():
        print(f"Installing {_QUIX} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", str(folder)], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", _QUIX], check=True)
        (folder / "installed").touch()
    return python

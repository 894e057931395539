"""Write every record, delete, decision and rule set to one file, while the system runs.

examples:
  molva backup molva-2025-01-31.ndjson.gz
  molva backup nightly.ndjson.gz --brokers kafka1:9092
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.options import add_cluster, add_scratch


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    add_cluster(parser)
    add_scratch(parser)


def run(args: Namespace) -> None:
    from ops.kafka import find_kafka
    from ops.recovery.backup import back_up, summary
    from topics.settings import KafkaSettings

    counts = back_up(find_kafka(args).get(KafkaSettings), args.file, args.scratch)
    print(f"{args.file} holds {summary(counts)}.", file=sys.stderr)

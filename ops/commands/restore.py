"""Load a backup into an empty cluster, which may have any number of partitions.

examples:
  molva restore nightly.ndjson.gz --wait
  molva restore nightly.ndjson.gz --brokers kafka1:9092 --partitions 12
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.options import add_cluster, add_merge, add_partitions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--wait", action="store_true", help="return once the query service shows all of it")
    add_merge(parser)
    add_cluster(parser)
    add_partitions(parser)


def run(args: Namespace) -> None:
    from ops.client import Client
    from ops.kafka import find_kafka
    from ops.recovery.backup import restore, summary
    from ops.recovery.backup_file import BackupFile
    from topics.settings import KafkaSettings

    # A partition count that the user gave and the topics do not have is an error.
    settings = find_kafka(args).overlay(kafka={"partitions": vars(args)["kafka.partitions"]})
    counts = restore(settings.get(KafkaSettings), file := BackupFile(args.file), merge=args.merge)
    if args.wait:
        Client(args.url).settle()
    print(f"Restored {summary(counts, file)}.", file=sys.stderr)

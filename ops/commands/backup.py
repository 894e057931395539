"""Write every record, delete, decision, rule set and live crawl to one file, while the system runs.

examples:
  molva backup molva-2025-01-31.ndjson.gz
  molva backup nightly.ndjson.gz --brokers kafka1:9092
  molva backup rescued.ndjson.gz --data molva-data
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.options import add_cluster, add_scratch


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--data", type=Path, metavar="DIR", help="read a stopped system's tables, and not Kafka")
    parser.add_argument("--force", action="store_true", help="replace a backup that has records which this one lacks")
    add_cluster(parser)
    add_scratch(parser)


def run(args: Namespace) -> None:
    from ops.kafka import find_kafka
    from ops.recovery.backup import back_up, summary
    from ops.recovery.backup_file import BackupFile
    from ops.recovery.stores import StoredRecords
    from topics.settings import KafkaSettings

    file = BackupFile(args.file)
    if args.data:
        stored = StoredRecords(args.data)
        counts = file.write(stored.changes(), crawls=stored.crawls, force=args.force)
    else:
        counts = back_up(find_kafka(args).get(KafkaSettings), file, args.scratch, force=args.force)
    print(f"{args.file} holds {summary(counts, file)}.", file=sys.stderr)

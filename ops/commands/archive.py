"""Bring a Parquet archive of all reviews, pages, objects and links up to date.

examples:
  molva archive /srv/archive
  molva archive /srv/archive --follow
  duckdb -c "select status, count(*) from '/srv/archive/reviews/*/*.parquet' group by 1"
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.options import add_cluster


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--follow", action="store_true", help="keep running, and write every archive.flush_seconds")
    parser.add_argument("--force", action="store_true", help="replace files whose records Kafka lacks")
    add_cluster(parser)


def run(args: Namespace) -> None:
    from ops.kafka import find_kafka
    from ops.local.claims import lock_directory
    from ops.logs import start_logging
    from sinks.archive.sink import STATE
    from streams.archive import catch_up, follow
    from topics.kafka.provision import require_topics
    from topics.settings import KafkaSettings

    settings = find_kafka(args)
    require_topics(settings.get(KafkaSettings))
    with lock_directory(args.folder / STATE, "archive"):
        if args.follow:
            start_logging("archive", settings)
        (follow if args.follow else catch_up)(settings, args.folder, force=args.force)

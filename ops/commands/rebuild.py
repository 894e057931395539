"""Recompute all derived state under a new prefix while the old one serves. This is also how to resize.

It runs workers and a query service for the new prefix, and keeps copying new writes until it is stopped.

examples:
  molva rebuild --to molva2
  molva rebuild --to molva2 --partitions 12 --copy-only
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from ops.options import add_cluster, add_merge, add_scratch
from topics.errors import MolvaError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--to", required=True, metavar="PREFIX", help="the new prefix")
    parser.add_argument("--partitions", type=int, metavar="N", help="of the new topics (default: as the old)")
    parser.add_argument("--once", action="store_true", help="stop when what exists now is done")
    parser.add_argument("--copy-only", action="store_true", help="leave the computing to workers of your own")
    parser.add_argument("--data", metavar="DIR", help="keep the new tables here (default: remove them at the end)")
    parser.add_argument("--port", type=int, default=8081, metavar="N", help="of the new query service (default: 8081)")
    parser.add_argument("--workers", dest="up.workers", type=int, metavar="N", help="worker processes (default: 1)")
    add_merge(parser)
    add_cluster(parser)
    add_scratch(parser)


def run(args: Namespace) -> None:
    from ops.client import Client
    from ops.kafka import find_kafka
    from ops.local.up import up
    from ops.recovery.rebuild import copy_records
    from ops.recovery.snapshot import require_empty
    from streams.recovery.scratch import scratch_folder
    from topics.kafka.provision import ensure_topics
    from topics.settings import KafkaSettings

    settings = find_kafka(args)
    target = settings.overlay(
        kafka={"prefix": args.to, "partitions": args.partitions},
        service={"port": args.port, "checkpoint": ""},
    )
    old, new = settings.get(KafkaSettings), target.get(KafkaSettings)
    if old.prefix == new.prefix:
        raise MolvaError(f"The new prefix must differ from {old.prefix}, which goes on serving.")
    ensure_topics(new)
    if not args.merge:
        require_empty(new)

    def copy(scratch: str | None, client: Client | None = None) -> None:
        def caught_up(count: int) -> None:
            if client:
                client.settle()
            done = f"recomputed and served at {client.url}" if client else "copied"
            later = "" if args.once else " New writes follow until Ctrl-C."
            print(f"{count} records and decisions of {old.prefix} are {done}, as {new.prefix}.{later}", flush=True)

        copy_records(old, new, caught_up, follow=not args.once, scratch=scratch)

    if args.copy_only:
        copy(args.scratch)
    else:
        with scratch_folder("rebuild", args.scratch) as folder:
            own = target.overlay(storage={"data": args.data or str(folder / "data")})
            up(own, partial(copy, str(folder)), then_stop=True)

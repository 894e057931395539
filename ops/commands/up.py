"""Run everything on this machine: a Kafka broker, workers and the query service.

examples:
  molva up
  molva up --data /var/lib/molva --port 9000 --workers 2 --partitions 4
  molva up --brokers localhost:9092
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_allow_private, add_listener, add_settings


def configure(parser: ArgumentParser) -> None:
    add_settings(parser)
    add_listener(parser)
    add_allow_private(parser)
    parser.add_argument("--workers", dest="up.workers", metavar="N", type=int, help="worker processes (default: 1)")


def run(args: Namespace) -> None:
    from ops.local.up import up
    from ops.settings import load_settings

    up(load_settings(args))

"""Recompute everything from the records, and report how the live tables differ. Exits with 1 if they do.

examples:
  molva verify
  molva verify --url http://replica-2:8080 --scratch /mnt/big --json
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_cluster, add_scratch


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS", help="for the flow to settle")
    add_cluster(parser)
    add_scratch(parser)


def run(args: Namespace) -> int:
    import json

    from ops.client import Client
    from ops.kafka import find_kafka
    from ops.printing import printable
    from ops.recovery.verify import verify

    report = verify(find_kafka(args), Client(args.url), args.scratch, args.timeout)
    differences = [{"table": table, "id": key, "what": what} for (table, key), what in report.differences.items()]
    if args.json:
        print(json.dumps(vars(report) | {"differences": differences}, indent=2))
        return int(bool(differences))
    print(f"Cut-off: all that was accepted before {report.cut_off}, {report.records} records and decisions.")
    print(f"Compared: {', '.join(f'{table} {count}' for table, count in report.compared.items()) or 'nothing'}.")
    if report.in_flux:
        print(f"Left out: {report.in_flux} rows that later writes were changing.")
    for loss in report.losses:
        print(f"Not covered: {loss}")
    for difference in differences:
        print(printable("{table} {id}: {what}".format_map(difference)))
    print(f"Differences: {len(differences)}." if differences else "No difference.")
    return int(bool(differences))

"""Print the topics and ACLs that Molva needs, or create or delete its topics.

examples:
  molva topics --partitions 12
  molva topics --format sh --principal User:molva > provision.sh
  molva topics --create --config admin.toml
  molva topics --delete molva-old --brokers kafka1:9092
"""

import json
import shlex
from argparse import ArgumentParser, Namespace
from typing import Any

from ops.options import add_cluster, add_partitions
from ops.printing import print_table


def configure(parser: ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--format", choices=("table", "json", "sh"), default="table", help="sh: for Kafka's own tools")
    action.add_argument("--create", action="store_true", help="create the missing topics, and check the others")
    action.add_argument("--delete", metavar="PREFIX", help="delete a prefix's topics, and all data in them, for good")
    action.add_argument("--delete-indexes", action="store_true", help="delete the OpenSearch indexes alone")
    parser.add_argument("--principal", default="User:molva", help="for whom the ACLs are (default: %(default)s)")
    add_cluster(parser)
    add_partitions(parser)


def run(args: Namespace) -> None:
    from ops.kafka import find_kafka
    from ops.opensearch import check_opensearch, delete_indexes
    from ops.settings import load_settings
    from sinks.opensearch.settings import OpenSearchSettings
    from topics.errors import MolvaError
    from topics.graph import all_topics
    from topics.kafka.acls import needed_acls
    from topics.kafka.provision import delete_topics, ensure_topics, existing_topics, topic_config
    from topics.settings import KafkaSettings

    kafka = load_settings(args).get(KafkaSettings)
    if args.create:
        print(f"All {len(ensure_topics(kafka))} topics under {kafka.prefix} exist.")
    elif args.delete_indexes:
        if not (settings := find_kafka(args)).get(OpenSearchSettings).url:
            raise MolvaError("No cluster is given: set opensearch.url.")
        print(
            f"{delete_indexes(settings, existing_topics(settings.get(KafkaSettings)))} OpenSearch indexes are deleted."
        )
    elif args.delete:
        check_opensearch(settings := find_kafka(args).overlay(kafka={"prefix": args.delete}))
        topic_ids = existing_topics(doomed := settings.get(KafkaSettings))
        print(f"{delete_topics(doomed)} topics under {doomed.prefix} are deleted.")
        if indexes := delete_indexes(settings, topic_ids):
            print(f"So are their {indexes} OpenSearch indexes.")
    else:
        size = {"partitions": kafka.partitions, "replication_factor": kafka.replication_factor}
        topics = [{"name": kafka.name(t.name), **size, "config": topic_config(t, kafka)} for t in all_topics()]
        acls = [{"principal": args.principal, **acl._asdict()} for acl in needed_acls(kafka)]
        {"table": _tables, "json": _json, "sh": _script}[args.format](topics, acls)


def _json(topics: list[dict[str, Any]], acls: list[dict[str, Any]]) -> None:
    print(json.dumps({"topics": topics, "acls": acls}, indent=2))


def _tables(topics: list[dict[str, Any]], acls: list[dict[str, Any]]) -> None:
    rows = ((t["name"], t["partitions"], " ".join(map("=".join, t["config"].items()))) for t in topics)
    print_table(("TOPIC", "PARTITIONS", "CONFIG"), rows)
    print()
    rights = ((acl["principal"], acl["resource"], acl["prefix"], ", ".join(acl["operations"])) for acl in acls)
    print_table(("PRINCIPAL", "RESOURCE", "PREFIXED", "OPERATIONS"), rights)


def _script(topics: list[dict[str, Any]], acls: list[dict[str, Any]]) -> None:
    print("#!/bin/sh\n# usage: sh provision.sh --bootstrap-server HOST:PORT [--command-config FILE]\nset -e")
    for topic in topics:
        words = ["--create", "--if-not-exists", "--topic", topic["name"], "--partitions", str(topic["partitions"])]
        if topic["replication_factor"] > 0:
            words += ["--replication-factor", str(topic["replication_factor"])]
        words += [word for pair in topic["config"].items() for word in ("--config", "=".join(pair))]
        print(f'kafka-topics.sh "$@" {shlex.join(words)}')
    for acl in acls:
        words = ["--add", "--allow-principal", acl["principal"], f"--{acl['resource']}", acl["prefix"]]
        words += ["--resource-pattern-type", "prefixed", *(w for op in acl["operations"] for w in ("--operation", op))]
        print(f'kafka-acls.sh "$@" {shlex.join(words)}')

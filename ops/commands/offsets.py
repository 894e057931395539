"""Find input that Kafka deleted before a stage had read it, and move the stage past it.

examples:
  molva offsets
  molva offsets --skip-expired
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_cluster


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--skip-expired", action="store_true", help="accept the loss, and go on from what is left")
    add_cluster(parser)


def run(args: Namespace) -> int:
    from contextlib import closing

    from ops.kafka import find_kafka
    from ops.printing import print_table
    from streams.expiry import find_gaps, skip_gap
    from streams.reader import Reader
    from topics.catalogue import INPUTS
    from topics.settings import KafkaSettings

    kafka = find_kafka(args).get(KafkaSettings)
    with closing(Reader(kafka)) as reader:
        if not (gaps := list(find_gaps(reader))):
            print("No stage has lost any input.")
            return 0
        rows = ((g.stage.name, kafka.name(g.topic), g.partition, f"{g.lost[0]} to {g.lost[-1]}") for g in gaps)
        print_table(("STAGE", "TOPIC", "PARTITION", "EXPIRED UNREAD"), rows)
        if not args.skip_expired:
            print("\nThese stages wait. `molva offsets --skip-expired` moves them on.")
            return 1
        for gap in gaps:
            skip_gap(reader, gap)
    print("\nThe stages go on from what is left. Have producers send again what they sent in that time.")
    if {gap.topic for gap in gaps} - {topic.name for topic in INPUTS.values()}:
        print("Messages between stages were lost too, so derived state is incomplete: run `molva rebuild`.")
    return 0

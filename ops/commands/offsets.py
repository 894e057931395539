"""Show what Kafka has lost: input that expired unread, and logs that lost their end.

examples:
  molva offsets
  molva offsets --skip-expired
  molva offsets --accept-loss
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_cluster


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--skip-expired", action="store_true", help="move stages past the input that has expired")
    parser.add_argument("--accept-loss", action="store_true", help="clear the reports of logs that lost their end")
    add_cluster(parser)


def run(args: Namespace) -> int:
    from contextlib import closing

    from ops.kafka import find_kafka
    from ops.printing import print_table
    from streams.recovery.expiry import find_gaps, find_losses, skip_gap
    from streams.runtime.reader import Reader
    from topics.catalogue import INPUTS
    from topics.kafka.notices import accept_losses, read_losses
    from topics.settings import KafkaSettings

    kafka = find_kafka(args).get(KafkaSettings)
    with closing(Reader(kafka)) as reader:
        gaps = list(find_gaps(reader))
        reported = read_losses(kafka)
        tps = {(loss.topic, loss.partition) for loss in reported}
        losses = [*reported, *(loss for loss in find_losses(reader) if (loss.topic, loss.partition) not in tps)]
        if not gaps and not losses:
            print("No stage has lost any input.")
            return 0
        if gaps:
            rows = ((g.stage.name, kafka.name(g.topic), g.partition, f"{g.lost[0]} to {g.lost[-1]}") for g in gaps)
            print_table(("STAGE", "TOPIC", "PARTITION", "EXPIRED UNREAD"), rows)
        for loss in losses:
            print(loss.description)
        if gaps and not args.skip_expired:
            print("\nThese stages wait. `molva offsets --skip-expired` moves them on.")
        elif gaps:
            for gap in gaps:
                skip_gap(reader, gap)
            print("\nThe stages go on from what is left. Have producers send again what they sent in that time.")
            if {gap.topic for gap in gaps} - {topic.name for topic in INPUTS.values()}:
                print("Messages between stages were lost too, so derived state is incomplete: run `molva rebuild`.")
    if args.accept_loss:
        accept_losses(kafka, reported)
    elif losses:
        print("\nThe stages go on by themselves. `molva offsets --accept-loss` clears these reports.")
    return int(bool(gaps and not args.skip_expired) or bool(losses and not args.accept_loss))

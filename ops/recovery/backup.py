"""Backing up and restoring the newest version of every record and decision, and the crawls that are not over."""

from collections import Counter
from contextlib import closing

from ops.recovery.backup_file import BackupFile, sort_of
from ops.recovery.snapshot import open_snapshot, require_empty
from streams.recovery.crawl_log import CrawlLog, carry_over
from streams.recovery.replay import in_chunks
from streams.runtime.reader import Reader
from topics.internal.crawls import CrawlStatus
from topics.kafka.provision import ensure_topics
from topics.kafka.publisher import Publisher
from topics.settings import KafkaSettings


def back_up(kafka: KafkaSettings, file: BackupFile, scratch: str | None = None, *, force: bool = False) -> Counter[str]:
    """It holds all that was accepted before the call, whether or not a worker has read it."""

    def crawls() -> list[CrawlStatus]:
        with closing(Reader(kafka)) as reader:
            return [crawl for crawl in CrawlLog(reader).crawls().values() if crawl.live]

    with open_snapshot(kafka, scratch) as snapshot:
        return file.write(snapshot.changes(), snapshot.unread(), crawls, force=force)


def restore(kafka: KafkaSettings, file: BackupFile, *, merge: bool = False) -> Counter[str]:
    counts = Counter(map(sort_of, file.changes()))  # nothing is sent from a damaged file
    ensure_topics(kafka)
    if not merge:
        require_empty(kafka)
    publisher = Publisher(kafka, timeout=120)
    for _, messages in in_chunks(file.changes(), kafka.partitions):
        publisher.send(messages)
    if crawls := file.footer.crawls:
        with closing(Reader(kafka)) as reader:
            publisher.send(carry_over(crawls, CrawlLog(reader).crawls(), kafka.partitions))
    return counts


def summary(counts: Counter[str], file: BackupFile) -> str:
    records = ", ".join(f"{counts[sort]} {sort}s" for sort in ("review", "page", "object", "decision", "delete"))
    if file.footer.crawls is None:
        return f"{records}. The release that made this backup left crawls out, so start scheduled ones again"
    return f"{records}, {len(file.footer.crawls)} crawls"

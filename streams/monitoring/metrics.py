"""The metrics of the flow."""

from functools import partial

from prometheus_client import Counter, Gauge, Histogram

_gauge = partial(Gauge, multiprocess_mode="mostrecent")

EVENTS_IN = Counter("molva_events_in", "Records that a stage or sink has taken in.", ["stage"])
EVENTS_OUT = Counter("molva_events_out", "Records that a stage has sent on.", ["stage"])
DEAD_LETTERS = Counter("molva_dead_letters", "Records sent to the dead-letter topic.", ["stage", "reason"])
ABORTS = Counter("molva_transaction_aborts", "Batches dropped after a failure, to be run again.", ["stage"])
RESTORED = Counter("molva_restored_rows", "Rows replayed from a changelog.", ["stage"])
BATCH_SECONDS = Histogram("molva_batch_seconds", "Time to compute and commit one batch.", ["stage"])
BATCH_CPU = Counter("molva_batch_cpu_seconds", "CPU time of the thread that polls and runs batches.", ["stage"])
LAG = _gauge("molva_lag_messages", "Messages that wait for a stage or sink.", ["stage"])
LAG_SECONDS = _gauge("molva_lag_seconds", "How long the oldest has waited.", ["stage"])
# These two have a label so that a worker, which never sets them, does not report a zero.
AGE = _gauge("molva_age_seconds", "How far the answers are behind.", ["prefix"])
KAFKA_UP = _gauge("molva_kafka_up", "Whether Kafka answers.", ["prefix"])
SEARCHABLE_SECONDS = Histogram(
    "molva_publish_to_searchable_seconds",
    "Time from a sampled write until every sink shows it.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800),
)
RESTORING = _gauge("molva_restore_remaining", "Changelog offsets left to replay.", ["stage", "partition"])
BLOCKED = _gauge("molva_stage_blocked", "Its next input has expired.", ["stage"])
FAILING = _gauge("molva_stage_failing", "It waits, as too many of its records fail.", ["stage"])
TRUNCATED = _gauge("molva_truncated_partitions", "Logs that lost their end, until accepted.", ["prefix"])


def declare(stage: str) -> None:
    """Start a stage's series at zero, so that their first rise shows in a rate."""
    for metric in (EVENTS_IN, EVENTS_OUT, ABORTS, RESTORED, BLOCKED, FAILING):
        metric.labels(stage)
    for reason in ("processor_error", "invalid_json", "invalid_event", "too_large", "unreadable"):
        DEAD_LETTERS.labels(stage, reason)

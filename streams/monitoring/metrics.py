"""The metrics of the flow."""

from prometheus_client import Counter, Gauge, Histogram

EVENTS_IN = Counter("molva_events_in", "Records that a stage or sink has taken in.", ["stage"])
EVENTS_OUT = Counter("molva_events_out", "Records that a stage has sent on.", ["stage"])
DEAD_LETTERS = Counter("molva_dead_letters", "Records sent to the dead-letter topic.", ["stage", "reason"])
ABORTS = Counter("molva_transaction_aborts", "Batches dropped after a failure, to be run again.", ["stage"])
RESTORED = Counter("molva_restored_rows", "Rows replayed from a changelog.", ["stage"])
BATCH_SECONDS = Histogram("molva_batch_seconds", "Time to compute and commit one batch.", ["stage"])
BATCH_CPU = Counter("molva_batch_cpu_seconds", "CPU time of the thread that polls and runs batches.", ["stage"])
LAG = Gauge("molva_lag_messages", "Messages that wait for a stage or sink.", ["stage"], multiprocess_mode="mostrecent")
LAG_SECONDS = Gauge("molva_lag_seconds", "How long the oldest has waited.", ["stage"], multiprocess_mode="mostrecent")
# These two have a label so that a worker, which never sets them, does not report a zero.
AGE = Gauge("molva_age_seconds", "How far the answers are behind.", ["prefix"], multiprocess_mode="mostrecent")
KAFKA_UP = Gauge("molva_kafka_up", "Whether Kafka answers.", ["prefix"], multiprocess_mode="mostrecent")
SEARCHABLE_SECONDS = Histogram(
    "molva_publish_to_searchable_seconds",
    "Time from a sampled write until every sink shows it.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800),
)
RESTORING = Gauge(
    "molva_restore_remaining",
    "Changelog offsets left to replay.",
    ["stage", "partition"],
    multiprocess_mode="mostrecent",
)
BLOCKED = Gauge("molva_stage_blocked", "Its next input has expired.", ["stage"], multiprocess_mode="mostrecent")
FAILING = Gauge(
    "molva_stage_failing", "It waits, as too many of its records fail.", ["stage"], multiprocess_mode="mostrecent"
)
TRUNCATED = Gauge(
    "molva_truncated_partitions",
    "Logs that lost their end, until accepted.",
    ["prefix"],
    multiprocess_mode="mostrecent",
)


def declare(stage: str) -> None:
    """Start a stage's series at zero, so that their first rise shows in a rate."""
    for metric in (EVENTS_IN, EVENTS_OUT, ABORTS, RESTORED, BLOCKED, FAILING):
        metric.labels(stage)
    for reason in ("processor_error", "invalid_json", "invalid_event", "too_large", "unreadable"):
        DEAD_LETTERS.labels(stage, reason)

"""The metrics of the flow."""

from prometheus_client import Counter, Gauge, Histogram

EVENTS_IN = Counter("molva_events_in", "Records that a stage or sink has taken in.", ["stage"])
EVENTS_OUT = Counter("molva_events_out", "Records that a stage has sent on.", ["stage"])
DEAD_LETTERS = Counter("molva_dead_letters", "Records sent to the dead-letter topic.", ["stage", "reason"])
ABORTS = Counter("molva_transaction_aborts", "Batches dropped after a failure, to be run again.", ["stage"])
RESTORED = Counter("molva_restored_rows", "Rows replayed from a changelog.", ["stage"])
BATCH_SECONDS = Histogram("molva_batch_seconds", "Time to compute and commit one batch.", ["stage"])
LAG = Gauge("molva_lag_messages", "Messages that wait for a stage or sink.", ["stage"], multiprocess_mode="mostrecent")


def declare(stage: str) -> None:
    """Start a stage's series at zero, so that their first rise shows in a rate."""
    for metric in (EVENTS_IN, EVENTS_OUT, ABORTS, RESTORED):
        metric.labels(stage)
    DEAD_LETTERS.labels(stage, "processor_error")

"""The metrics of rank generations."""

from datetime import datetime

from prometheus_client import Counter, Gauge

from sinks.ranks.generation import Summary

SECONDS = Gauge("molva_rank_generation_seconds", "Time that the last generation took.", multiprocess_mode="mostrecent")
BUILT_AT = Gauge(
    "molva_rank_generation_timestamp_seconds", "When the serving generation was built.", multiprocess_mode="mostrecent"
)
FAILURES = Counter("molva_rank_failures", "Scheduled generations that failed; the last one goes on serving.")


def report(serving: Summary) -> None:
    SECONDS.set(serving.seconds)
    BUILT_AT.set(datetime.fromisoformat(serving.built_at).timestamp())

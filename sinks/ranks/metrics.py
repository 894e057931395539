"""The metrics of rank generations."""

from prometheus_client import Counter, Gauge

SECONDS = Gauge("molva_rank_generation_seconds", "Time that the last generation took.", multiprocess_mode="mostrecent")
BUILT_AT = Gauge(
    "molva_rank_generation_timestamp_seconds", "When the serving generation was built.", multiprocess_mode="mostrecent"
)
FAILURES = Counter("molva_rank_failures", "Scheduled generations that failed; the last one goes on serving.")

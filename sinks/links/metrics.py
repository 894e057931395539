"""The metrics of the link tables and of rank generations."""

from prometheus_client import Counter, Gauge

RUNS = Gauge("molva_link_runs", "Sorted runs of RocksDB that a backlink read consults.", multiprocess_mode="mostrecent")
SECONDS = Gauge("molva_rank_generation_seconds", "Time that the last generation took.", multiprocess_mode="mostrecent")
BUILT_AT = Gauge(
    "molva_rank_generation_timestamp_seconds", "When the serving generation was built.", multiprocess_mode="mostrecent"
)
FAILURES = Counter("molva_rank_failures", "Scheduled generations that failed; the last one goes on serving.")
SKIPPED = Counter("molva_imported_links_skipped", "Malformed and non-HTTP links left out of imports.")

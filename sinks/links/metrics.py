"""The metrics of the link tables."""

from prometheus_client import Counter, Gauge

RUNS = Gauge("molva_link_runs", "Sorted runs of RocksDB that a backlink read consults.", multiprocess_mode="mostrecent")
SKIPPED = Counter("molva_imported_links_skipped", "Malformed and non-HTTP links left out of imports.")

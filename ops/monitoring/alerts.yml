groups:
  - name: molva
    rules:
      - alert: MolvaProcessDown
        expr: up{job="molva"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A Molva process does not answer.
          runbook: docs/runbook.md#molvaprocessdown
      - alert: MolvaKafkaUnreachable
        expr: min by (instance) (molva_kafka_up) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: Kafka does not answer, so writes are refused and reads grow old.
          runbook: docs/runbook.md#molvakafkaunreachable
      - alert: MolvaAnswersStale
        expr: max by (instance) (molva_age_seconds) > 300
        for: 5m
        labels: { severity: page }
        annotations:
          summary: A replica's answers are more than five minutes old.
          runbook: docs/runbook.md#molvaanswersstale
      - alert: MolvaStageLagging
        expr: max by (stage) (molva_lag_seconds) > 120
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Messages have waited for a stage for over two minutes.
          runbook: docs/runbook.md#molvastagelagging
      - alert: MolvaInputExpired
        expr: max by (stage) (molva_stage_blocked) == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: Kafka deleted input before a stage had read it.
          runbook: docs/runbook.md#molvainputexpired
      - alert: MolvaLogTruncated
        expr: max by (prefix) (molva_truncated_partitions) > 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: A Kafka log has lost its end, so accepted events may be gone.
          runbook: docs/runbook.md#molvalogtruncated
      - alert: MolvaStageFailing
        expr: max by (stage) (max_over_time(molva_stage_failing[1m])) == 1
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A stage or sink waits, since Molva fails on too many of its records.
          runbook: docs/runbook.md#molvastagefailing
      - alert: MolvaRankingFails
        expr: sum(increase(molva_rank_failures_total[1h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: The rank job was given up, so ranks grow old.
          runbook: docs/runbook.md#molvarankingfails
      - alert: MolvaTransactionsAborting
        expr: sum by (stage) (increase(molva_transaction_aborts_total[10m])) > 5
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: A stage keeps dropping its batches.
          runbook: docs/runbook.md#molvatransactionsaborting
      - alert: MolvaDeadLetters
        expr: sum by (stage, reason) (increase(molva_dead_letters_total[30m])) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Events went to the dead-letter topic.
          runbook: docs/runbook.md#molvadeadletters
      - alert: MolvaRestoreStuck
        expr: |
          max by (stage) (molva_restore_remaining) > 0
          and sum by (stage) (rate(molva_restored_rows_total[5m])) == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: A restore makes no progress.
          runbook: docs/runbook.md#molvarestorestuck
      - alert: MolvaRocksDBStalled
        expr: max by (instance, stage) (avg_over_time(molva_rocksdb_stalled[5m])) > 0.5
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: RocksDB holds writes back, as compaction cannot keep up.
          runbook: docs/runbook.md#molvarocksdbstalled
      - alert: MolvaDiskFilling
        expr: min by (instance) (molva_disk_free_ratio) < 0.1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Less than a tenth of the data directory's disk is free.
          runbook: docs/runbook.md#molvadiskfilling
      - alert: MolvaMemoryOverBudget
        expr: max by (instance, role) (molva_memory_used_ratio) > 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: A process has outgrown its memory budget.
          runbook: docs/runbook.md#molvamemoryoverbudget
      - alert: MolvaRequestsFailing
        expr: |
          sum by (instance) (rate(molva_requests_total{status=~"5..", route=~".* /v1/.*"}[5m]))
          / sum by (instance) (rate(molva_requests_total{route=~".* /v1/.*"}[5m])) > 0.05
        for: 5m
        labels: { severity: page }
        annotations:
          summary: More than 5% of requests fail.
          runbook: docs/runbook.md#molvarequestsfailing
      - alert: MolvaSearchSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(molva_request_seconds_bucket{route="GET /v1/search"}[5m]))) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: One search in a hundred takes over a second.
          runbook: docs/runbook.md#molvasearchslow
      - alert: MolvaDuplicateSurge
        expr: |
          sum(increase(molva_documents_total{kind="review", status="duplicate"}[15m]))
          / (sum(increase(molva_documents_total{kind="review", status!="deleted"}[15m])) > 500) > 0.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Over half of the latest reviews are duplicates.
          runbook: docs/runbook.md#molvaduplicatesurge
      - alert: MolvaIncidentWaiting
        expr: max(molva_incidents_waiting) > 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: A burst of votes waits for a moderator.
          runbook: docs/runbook.md#molvaincidentwaiting
      - alert: MolvaLinkRateLow
        expr: |
          sum(increase(molva_links_total{outcome="linked"}[15m]))
          / (sum(increase(molva_links_total[15m])) > 500) < 0.3
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Under 30% of the latest mentions find their object.
          runbook: docs/runbook.md#molvalinkratelow
      - alert: MolvaClusterHuge
        expr: max(molva_largest_cluster) > 500
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: One cluster has over 500 members, which suggests a chain of wrong merges.
          runbook: docs/runbook.md#molvaclusterhuge
      - alert: MolvaWrapperDry
        expr: |
          sum by (wrapper) (increase(molva_wrapper_pages_total[15m])) > 20
          and sum by (wrapper) (increase(molva_wrapper_reviews_total[15m])) == 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: A wrapper finds no reviews on the pages that it is given.
          runbook: docs/runbook.md#molvawrapperdry
      - alert: MolvaOpenSearchUnreachable
        expr: min by (instance) (molva_opensearch_up) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: OpenSearch does not answer a replica, or refuses it, so reads fail.
          runbook: docs/runbook.md#molvaopensearchunreachable
      - alert: MolvaOpenSearchWritesFailing
        expr: sum by (instance) (increase(molva_opensearch_items_total{outcome="failed"}[2m])) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: A sink's writes to OpenSearch keep failing, so answers grow old.
          runbook: docs/runbook.md#molvaopensearchwritesfailing
      - alert: MolvaOpenSearchOverloaded
        expr: |
          sum(rate(molva_opensearch_items_total{outcome="retried"}[5m]))
          / sum(rate(molva_opensearch_items_total[5m])) > 0.1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: OpenSearch is too busy for over a tenth of the writes.
          runbook: docs/runbook.md#molvaopensearchoverloaded
      - alert: MolvaOpenSearchPurgeOverdue
        expr: max by (stage) (molva_opensearch_purge_age_seconds / molva_opensearch_purge_period_seconds) > 1.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: A purge is overdue, so erased texts may stay on OpenSearch's disks for longer than promised.
          runbook: docs/runbook.md#molvaopensearchpurgeoverdue
      - alert: MolvaOpenSearchBuildStuck
        expr: |
          max by (stage) (molva_opensearch_build_remaining) > 0
          and min by (stage) (deriv(molva_opensearch_build_remaining[10m])) >= 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: A new generation of indexes is not catching up.
          runbook: docs/runbook.md#molvaopensearchbuildstuck

# promtool test rules alerts_test.yml
# Each series is healthy for half an hour and then goes wrong.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: up{job="molva",instance="a"}
        values: 1x30 0x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaProcessDown }
      - eval_time: 60m
        alertname: MolvaProcessDown
        exp_alerts:
          - exp_labels: { job: molva, instance: a, severity: page }
            exp_annotations:
              summary: A Molva process does not answer.
              runbook: docs/runbook.md#molvaprocessdown
  - interval: 1m
    input_series:
      - series: molva_kafka_up{instance="a"}
        values: 1x30 0x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaKafkaUnreachable }
      - eval_time: 60m
        alertname: MolvaKafkaUnreachable
        exp_alerts:
          - exp_labels: { instance: a, severity: page }
            exp_annotations:
              summary: Kafka does not answer, so writes are refused and reads grow old.
              runbook: docs/runbook.md#molvakafkaunreachable
  - interval: 1m
    input_series:
      - series: molva_age_seconds{instance="a"}
        values: 2x30 60+60x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaAnswersStale }
      - eval_time: 60m
        alertname: MolvaAnswersStale
        exp_alerts:
          - exp_labels: { instance: a, severity: page }
            exp_annotations:
              summary: A replica's answers are more than five minutes old.
              runbook: docs/runbook.md#molvaanswersstale
  - interval: 1m
    input_series:
      - series: molva_lag_seconds{stage="match"}
        values: 3x30 60+60x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaStageLagging }
      - eval_time: 60m
        alertname: MolvaStageLagging
        exp_alerts:
          - exp_labels: { stage: match, severity: ticket }
            exp_annotations:
              summary: Messages have waited for a stage for over two minutes.
              runbook: docs/runbook.md#molvastagelagging
  - interval: 1m
    input_series:
      - series: molva_stage_blocked{stage="extract"}
        values: 0x30 1x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaInputExpired }
      - eval_time: 60m
        alertname: MolvaInputExpired
        exp_alerts:
          - exp_labels: { stage: extract, severity: page }
            exp_annotations:
              summary: Kafka deleted input before a stage had read it.
              runbook: docs/runbook.md#molvainputexpired
  - interval: 1m
    input_series:
      - series: molva_transaction_aborts_total{stage="dedup"}
        values: 0x20 1x9 2+2x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaTransactionsAborting }
      - eval_time: 60m
        alertname: MolvaTransactionsAborting
        exp_alerts:
          - exp_labels: { stage: dedup, severity: ticket }
            exp_annotations:
              summary: A stage keeps dropping its batches.
              runbook: docs/runbook.md#molvatransactionsaborting
  - interval: 1m
    input_series:
      - series: molva_dead_letters_total{stage="extract",reason="too_large"}
        values: 0x40 1x20
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaDeadLetters }
      - eval_time: 60m
        alertname: MolvaDeadLetters
        exp_alerts:
          - exp_labels: { stage: extract, reason: too_large, severity: ticket }
            exp_annotations:
              summary: Events went to the dead-letter topic.
              runbook: docs/runbook.md#molvadeadletters
  - interval: 1m
    input_series:
      - series: molva_restore_remaining{stage="match"}
        values: 9000-100x30 6000x30
      - series: molva_restored_rows_total{stage="match"}
        values: 0+100x30 3000x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaRestoreStuck }
      - eval_time: 60m
        alertname: MolvaRestoreStuck
        exp_alerts:
          - exp_labels: { stage: match, severity: page }
            exp_annotations:
              summary: A restore makes no progress.
              runbook: docs/runbook.md#molvarestorestuck
  - interval: 1m
    input_series:
      - series: molva_rocksdb_stalled{instance="a",stage="search"}
        values: 0x30 1x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaRocksDBStalled }
      - eval_time: 60m
        alertname: MolvaRocksDBStalled
        exp_alerts:
          - exp_labels: { instance: a, stage: search, severity: ticket }
            exp_annotations:
              summary: RocksDB holds writes back, as compaction cannot keep up.
              runbook: docs/runbook.md#molvarocksdbstalled
  - interval: 1m
    input_series:
      - series: molva_disk_free_ratio{instance="a"}
        values: 0.5x30 0.05x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaDiskFilling }
      - eval_time: 60m
        alertname: MolvaDiskFilling
        exp_alerts:
          - exp_labels: { instance: a, severity: page }
            exp_annotations:
              summary: Less than a tenth of the data directory's disk is free.
              runbook: docs/runbook.md#molvadiskfilling
  - interval: 1m
    input_series:
      - series: molva_memory_used_ratio{instance="a",role="serve"}
        values: 0.8x15 1.5x10 0.8x5 1.2x30
    alert_rule_test:
      - { eval_time: 25m, alertname: MolvaMemoryOverBudget }
      - eval_time: 60m
        alertname: MolvaMemoryOverBudget
        exp_alerts:
          - exp_labels: { instance: a, role: serve, severity: ticket }
            exp_annotations:
              summary: A process has outgrown its memory budget.
              runbook: docs/runbook.md#molvamemoryoverbudget
  - interval: 1m
    input_series:
      - series: molva_requests_total{instance="a",route="POST /v1/reviews",status="202"}
        values: 0+100x61
      - series: molva_requests_total{instance="a",route="POST /v1/reviews",status="503"}
        values: 0+1x30 50+20x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaRequestsFailing }
      - eval_time: 60m
        alertname: MolvaRequestsFailing
        exp_alerts:
          - exp_labels: { instance: a, severity: page }
            exp_annotations:
              summary: More than 5% of requests fail.
              runbook: docs/runbook.md#molvarequestsfailing
  - interval: 1m
    input_series:
      - series: molva_request_seconds_bucket{instance="a",route="GET /v1/search",le="1.0"}
        values: 0+100x30 3050+50x30
      - series: molva_request_seconds_bucket{instance="a",route="GET /v1/search",le="10.0"}
        values: 0+100x61
      - series: molva_request_seconds_bucket{instance="a",route="GET /v1/search",le="+Inf"}
        values: 0+100x61
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaSearchSlow }
      - eval_time: 60m
        alertname: MolvaSearchSlow
        exp_alerts:
          - exp_labels: { instance: a, severity: ticket }
            exp_annotations:
              summary: One search in a hundred takes over a second.
              runbook: docs/runbook.md#molvasearchslow
  - interval: 1m
    input_series:
      - series: molva_documents_total{kind="review",status="published"}
        values: 0+100x61
      - series: molva_documents_total{kind="review",status="duplicate"}
        values: 0+5x30 1000+900x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaDuplicateSurge }
      - eval_time: 60m
        alertname: MolvaDuplicateSurge
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Over half of the latest reviews are duplicates.
              runbook: docs/runbook.md#molvaduplicatesurge
  - interval: 1m
    input_series:
      - series: molva_links_total{outcome="linked"}
        values: 0+100x61
      - series: molva_links_total{outcome="unlinked"}
        values: 0+5x30 1000+900x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaLinkRateLow }
      - eval_time: 60m
        alertname: MolvaLinkRateLow
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Under 30% of the latest mentions find their object.
              runbook: docs/runbook.md#molvalinkratelow
  - interval: 1m
    input_series:
      - series: molva_largest_cluster{partition="0"}
        values: 12x30 800x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaClusterHuge }
      - eval_time: 60m
        alertname: MolvaClusterHuge
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: One cluster has over 500 members, which suggests a chain of wrong merges.
              runbook: docs/runbook.md#molvaclusterhuge
  - interval: 1m
    input_series:
      - series: molva_wrapper_pages_total{wrapper="shop"}
        values: 0+10x61
      - series: molva_wrapper_reviews_total{wrapper="shop"}
        values: 0+50x30 1500x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaWrapperDry }
      - eval_time: 60m
        alertname: MolvaWrapperDry
        exp_alerts:
          - exp_labels: { wrapper: shop, severity: ticket }
            exp_annotations:
              summary: A wrapper finds no reviews on the pages that it is given.
              runbook: docs/runbook.md#molvawrapperdry
  - interval: 1m
    input_series:
      - series: molva_truncated_partitions{prefix="molva"}
        values: 0x30 2x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaLogTruncated }
      - eval_time: 60m
        alertname: MolvaLogTruncated
        exp_alerts:
          - exp_labels: { prefix: molva, severity: page }
            exp_annotations:
              summary: A Kafka log has lost its end, so accepted events may be gone.
              runbook: docs/runbook.md#molvalogtruncated
  - interval: 1m
    input_series:
      - series: molva_stage_failing{stage="records"}
        values: 0x30 1x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaStageFailing }
      - eval_time: 60m
        alertname: MolvaStageFailing
        exp_alerts:
          - exp_labels: { stage: records, severity: page }
            exp_annotations:
              summary: A stage or sink waits, since Molva fails on too many of its records.
              runbook: docs/runbook.md#molvastagefailing
  - interval: 1m
    input_series:
      - series: molva_rank_failures_total{instance="a"}
        values: 0x30 1x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaRankingFails }
      - eval_time: 60m
        alertname: MolvaRankingFails
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: The rank job was given up, so ranks grow old.
              runbook: docs/runbook.md#molvarankingfails
  - interval: 1m
    input_series:
      - series: molva_incidents_waiting{instance="a"}
        values: 0x30 1x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaIncidentWaiting }
      - eval_time: 60m
        alertname: MolvaIncidentWaiting
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: A burst of votes waits for a moderator.
              runbook: docs/runbook.md#molvaincidentwaiting
  - interval: 1m
    input_series:
      - series: molva_opensearch_up{instance="a",stage="documents"}
        values: 1x30 0x30
      - series: molva_opensearch_up{instance="a",stage="identity"}
        values: 1x60
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaOpenSearchUnreachable }
      - eval_time: 60m
        alertname: MolvaOpenSearchUnreachable
        exp_alerts:
          - exp_labels: { instance: a, severity: page }
            exp_annotations:
              summary: OpenSearch does not answer a replica, or refuses it, so reads fail.
              runbook: docs/runbook.md#molvaopensearchunreachable
  - interval: 1m
    input_series:
      - series: molva_opensearch_items_total{instance="a",outcome="failed"}
        values: 0x20 500x9 1000+500x30
    alert_rule_test:
      - { eval_time: 22m, alertname: MolvaOpenSearchWritesFailing }
      - { eval_time: 30m, alertname: MolvaOpenSearchWritesFailing }
      - eval_time: 60m
        alertname: MolvaOpenSearchWritesFailing
        exp_alerts:
          - exp_labels: { instance: a, severity: page }
            exp_annotations:
              summary: A sink's writes to OpenSearch keep failing, so answers grow old.
              runbook: docs/runbook.md#molvaopensearchwritesfailing
  - interval: 1m
    input_series:
      - series: molva_opensearch_items_total{instance="a",outcome="applied"}
        values: 0+1000x60
      - series: molva_opensearch_items_total{instance="a",outcome="retried"}
        values: 0+20x30 1000+400x30
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaOpenSearchOverloaded }
      - eval_time: 60m
        alertname: MolvaOpenSearchOverloaded
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: OpenSearch is too busy for over a tenth of the writes.
              runbook: docs/runbook.md#molvaopensearchoverloaded
  - interval: 1m
    input_series:
      - series: molva_opensearch_purge_age_seconds{instance="a",stage="documents"}
        values: 127500+60x60
      - series: molva_opensearch_purge_period_seconds{instance="a",stage="documents"}
        values: 86400x60
    alert_rule_test:
      - { eval_time: 30m, alertname: MolvaOpenSearchPurgeOverdue }
      - eval_time: 60m
        alertname: MolvaOpenSearchPurgeOverdue
        exp_alerts:
          - exp_labels: { stage: documents, severity: ticket }
            exp_annotations:
              summary: A purge is overdue, so erased texts may stay on OpenSearch's disks for longer than promised.
              runbook: docs/runbook.md#molvaopensearchpurgeoverdue
  - interval: 1m
    input_series:
      - series: molva_opensearch_build_remaining{instance="a",stage="documents"}
        values: 0x4 90000-1000x25 65000+10x30
    alert_rule_test:
      - { eval_time: 22m, alertname: MolvaOpenSearchBuildStuck }
      - { eval_time: 30m, alertname: MolvaOpenSearchBuildStuck }
      - eval_time: 60m
        alertname: MolvaOpenSearchBuildStuck
        exp_alerts:
          - exp_labels: { stage: documents, severity: ticket }
            exp_annotations:
              summary: A new generation of indexes is not catching up.
              runbook: docs/runbook.md#molvaopensearchbuildstuck

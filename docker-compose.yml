# Kafka, two workers, the query service, Prometheus and Grafana on one machine. Every port is published on loopback only.
# To serve from OpenSearch: docker compose --env-file ops/compose-opensearch.env up --build
name: molva

x-molva: &molva
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    kafka: { condition: service_healthy }
    opensearch: { condition: service_healthy, required: false }

x-settings: &settings
  MOLVA_KAFKA_BROKERS: kafka:19092
  MOLVA_KAFKA_PARTITIONS: "4"
  MOLVA_SERVICE_HOST: 0.0.0.0
  MOLVA_OPENSEARCH_URL: ${SERVE_FROM_OPENSEARCH:-}

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-worker: &worker
  <<: *molva
  command: [worker, --metrics-port, "9464"]
  healthcheck:
    <<: *patience
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/metrics')"]

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1" # it has no replica, so a write must reach the disk before it is acknowledged
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    profiles: [opensearch]
    restart: unless-stopped
    ports: ["127.0.0.1:9200:9200"]
    volumes: [opensearch:/usr/share/opensearch/data]
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
      DISABLE_SECURITY_PLUGIN: "true" # whoever reaches its port can read and change every document
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    healthcheck:
      <<: *patience
      test: [CMD, curl, --silent, --fail, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]

  worker-1:
    <<: *worker
    environment: { <<: *settings, MOLVA_WORKER_MEMBER: worker-1 }
    volumes: [worker-1:/var/lib/molva]

  worker-2:
    <<: *worker
    environment: { <<: *settings, MOLVA_WORKER_MEMBER: worker-2 }
    volumes: [worker-2:/var/lib/molva]

  serve:
    <<: *molva
    # Before publishing the port more widely, make keys: docker compose exec serve molva keys add ops --scope admin
    command: [serve, --port, "8080", --open]
    environment: { <<: *settings, MOLVA_ACCESS_HOSTS: serve }
    ports: ["127.0.0.1:8080:8080"]
    volumes: [serve:/var/lib/molva]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/readyz?for=reads')"]

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./ops/monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./ops/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:11.2.0
    restart: unless-stopped
    depends_on:
      prometheus: { condition: service_healthy }
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/flow.json
    volumes:
      - ./ops/monitoring/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./ops/monitoring/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  opensearch:
  worker-1:
  worker-2:
  serve:
  prometheus:
  grafana:

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: molva
    # Once the query service has API keys, give Prometheus one with the scope read:
    # authorization: { credentials_file: /etc/prometheus/molva-key }
    static_configs:
      - targets: ["serve:8080", "worker-1:9464", "worker-2:9464"]

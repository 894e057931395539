apiVersion: 1
providers:
  - name: molva
    folder: Molva
    type: file
    options:
      path: /etc/grafana/dashboards

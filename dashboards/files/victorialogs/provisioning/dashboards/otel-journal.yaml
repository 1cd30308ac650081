# Built by dashboards/builder.
apiVersion: 1
providers:
- name: otel-journal-victorialogs
  folder: Coding agents
  type: file
  options:
    path: /etc/grafana/otel-journal/victorialogs

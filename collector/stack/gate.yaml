# The Collector as a team's privacy gate. Add the backends with a second file:
#   otel-journal-collector --config gate.yaml --config to-loki-tempo.yaml
extensions:
  bearertokenauth:
    tokens:
      - ${env:AGENT_JOURNAL_COLLECTOR_TOKEN}

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:GATE_HOST:-127.0.0.1}:${env:GATE_GRPC_PORT:-4317}
        auth: { authenticator: bearertokenauth }
      http:
        endpoint: ${env:GATE_HOST:-127.0.0.1}:${env:GATE_HTTP_PORT:-4318}
        auth: { authenticator: bearertokenauth }

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 800
  agent_journal:
    profile: decisions
    pseudonym_key: ${env:AGENT_JOURNAL_PSEUDONYM_KEY}
  # Both harnesses send deltas. A series outlasts a lunch break here and in the exporter.
  delta_to_cumulative:
    max_stale: 24h

exporters:
  prometheus:
    endpoint: ${env:GATE_HOST:-127.0.0.1}:${env:GATE_NATIVE_METRICS_PORT:-8889}
    metric_expiration: 24h

service:
  extensions: [bearertokenauth]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:GATE_HOST:-127.0.0.1}
                port: ${env:GATE_OWN_METRICS_PORT:-8888}
                # The names that the Collector has by default, and that the dashboards use.
                without_scope_info: true
                without_type_suffix: true
                without_units: true
  pipelines:
    logs:
      receivers: [otlp]
      processors: [memory_limiter, agent_journal]
      exporters: [otlp_http/logs]
    traces:
      receivers: [otlp]
      processors: [memory_limiter, agent_journal]
      exporters: [otlp_http/traces]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, agent_journal, delta_to_cumulative]
      exporters: [prometheus]

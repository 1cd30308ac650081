# Jaeger 2 beside the gate, on loopback. It keeps traces in memory: give it a storage backend for a team.
extensions:
  jaeger_storage:
    backends:
      traces:
        memory:
          max_traces: 100000
  jaeger_query:
    storage:
      traces: traces
    http:
      endpoint: 127.0.0.1:${env:JAEGER_HTTP_PORT:-16686}
    grpc:
      endpoint: 127.0.0.1:${env:JAEGER_GRPC_PORT:-16685}

receivers:
  otlp:
    protocols:
      http:
        # Not 4318, which the gate has.
        endpoint: 127.0.0.1:${env:JAEGER_OTLP_PORT:-14318}

exporters:
  jaeger_storage_exporter:
    trace_storage: traces

service:
  extensions: [jaeger_storage, jaeger_query]
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]

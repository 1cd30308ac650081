# Backends for gate.yaml. With no queue and no retries here, a sender hears what the backend said,
# and its journal keeps what was not delivered.
exporters:
  otlp_http/logs:
    endpoint: ${env:VICTORIALOGS_URL:-http://127.0.0.1:9428}/insert/opentelemetry
    headers:
      # Otherwise every resource attribute names the stream, and each upgrade starts new ones.
      VL-Stream-Fields: service.name,service.instance.id
    sending_queue: { enabled: false }
    retry_on_failure: { enabled: false }
  otlp_http/traces:
    endpoint: ${env:JAEGER_OTLP_URL:-http://127.0.0.1:14318}
    sending_queue: { enabled: false }
    retry_on_failure: { enabled: false }

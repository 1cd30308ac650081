# Backends for gate.yaml. With no queue and no retries here, a sender hears what the backend said,
# and its journal keeps what was not delivered.
exporters:
  otlp_http/logs:
    endpoint: ${env:LOKI_URL:-http://loki:3100}/otlp
    sending_queue: { enabled: false }
    retry_on_failure: { enabled: false }
  otlp_http/traces:
    endpoint: ${env:TEMPO_OTLP_URL:-http://tempo:4318}
    sending_queue: { enabled: false }
    retry_on_failure: { enabled: false }

# Serves TLS. Give it after production.yaml, as a second --config.

receivers:
  otlp:
    protocols:
      http:
        tls: &certificate
          cert_file: ${env:AGENT_JOURNAL_TLS_CERT}
          key_file: ${env:AGENT_JOURNAL_TLS_KEY}
      grpc:
        tls: *certificate

"""Events as OpenTelemetry log records and spans, and their delivery."""

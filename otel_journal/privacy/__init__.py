"""Redaction, pseudonyms and the policy over OTLP messages. No I/O."""

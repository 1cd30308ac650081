"""OTLP itself: its signals, its JSON form and a client. Imports nothing else of the package."""

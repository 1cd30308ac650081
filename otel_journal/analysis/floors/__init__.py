"""What the floors and the context tell an agent. `otel_journal.floors` decides when."""

"""The event model, the SQLite store, and what is read from it."""

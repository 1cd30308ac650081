"""The record as one HTML page. `lens` decides what it may hold, `pages` gathers it, and `render` writes it."""

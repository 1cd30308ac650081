"""Builds dashboards/files. Run `python -m dashboards.builder` from the top of the checkout."""

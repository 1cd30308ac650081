"""Grafana dashboards and alert rules, and the code that builds them."""

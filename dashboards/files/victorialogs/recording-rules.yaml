# Built by dashboards/builder.
groups:
- name: otel-journal
  interval: 1m
  type: vlogs
  rules:
  - record: agent_journal:sessions_losing_hooks:1h
    expr: _time:1h {service.name="otel-journal"} otel.event.name:="agent_journal.heartbeat" !agent_journal.calls.lost:=""
      !agent_journal.calls.lost:="0" | stats count_uniq(session.id) as value
  - record: agent_journal:void_reports:1h
    expr: _time:1h {service.name="otel-journal"} otel.event.name:="agent_journal.void" | stats count() as value

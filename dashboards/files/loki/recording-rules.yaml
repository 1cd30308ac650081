# Built by dashboards/builder.
groups:
- name: otel-journal
  interval: 1m
  rules:
  - record: agent_journal:sessions_losing_hooks:1h
    expr: count(sum by (session_id) (count_over_time({service_name="otel-journal"} | otel_event_name="agent_journal.heartbeat"
      | agent_journal_calls_lost!="" | agent_journal_calls_lost!="0" [1h]))) or vector(0)
  - record: agent_journal:void_reports:1h
    expr: sum(count_over_time({service_name="otel-journal"} | otel_event_name="agent_journal.void" [1h])) or vector(0)

# Also accepts the previous token, while laptops move to a new one. Give it after ../config/production.yaml.

extensions:
  bearertokenauth:
    token: ""
    tokens:
      - ${env:AGENT_JOURNAL_COLLECTOR_TOKEN}
      - ${env:AGENT_JOURNAL_PREVIOUS_TOKEN}

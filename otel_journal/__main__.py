from otel_journal.cli import main

main()

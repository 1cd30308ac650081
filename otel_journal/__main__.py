"""The `otel-journal` program."""

import atexit
import gc


def run() -> None:
    # Imports leave no garbage, and at exit none matters. Looking for it would be a tenth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from otel_journal.cli import main

    main()


if __name__ == "__main__":
    run()

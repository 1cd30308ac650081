"""How a command gets at the journal."""

from collections.abc import Iterator
from contextlib import contextmanager

from otel_journal.config import load_config
from otel_journal.journal.store import Store
from otel_journal.root import Root
from otel_journal.worker.ingest import drain
from otel_journal.worker.intake import Intake


@contextmanager
def open_journal(root: Root | None = None) -> Iterator[Intake]:
    """The journal (`.store`) and settings (`.config`), up to date with every hook that has fired."""
    root = root or Root()
    config = load_config(root)
    with Store(root) as store:
        intake = Intake(store, config)
        drain(intake)
        yield intake

"""Opens the journal's database, brings it to the current format, and reads events from it."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from otel_journal.errors import JournalError
from otel_journal.journal.events import Event, event_id
from otel_journal.journal.migrations import MIGRATIONS
from otel_journal.root import Root

EVENT_COLUMNS = "id, kind, time, witnesses, harness, session, turn, agent, workspace, data, rank"
_BUSY_SECONDS = 30


class Store:
    def __init__(self, root: Root) -> None:
        self.root = root
        root.create()
        # SQLite would create it readable by all, and gives the WAL the same mode.
        if not root.database.exists():
            with root.lock("format"):
                if not root.database.exists():
                    os.close(os.open(root.database, os.O_WRONLY | os.O_CREAT, 0o600))
        self.db = sqlite3.connect(root.database, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            if self.format != len(MIGRATIONS):
                with root.lock("format"):
                    self._migrate()
            self.db.execute("PRAGMA secure_delete = ON")
        except BaseException:
            self.db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.db.close()

    @property
    def format(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def _migrate(self) -> None:
        if self.format > len(MIGRATIONS):
            raise JournalError(
                f"{self.root.database} has format {self.format}, and this otel-journal knows only up to "
                f"{len(MIGRATIONS)}. Upgrade otel-journal; the journal was left as it is."
            )
        self.db.execute("PRAGMA journal_mode = WAL")
        for version in range(self.format, len(MIGRATIONS)):
            self.db.executescript(
                f"BEGIN IMMEDIATE; {MIGRATIONS[version]}; PRAGMA user_version = {version + 1}; COMMIT"
            )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def note(self, key: str) -> Any:
        return self.value("SELECT value FROM notes WHERE key = ?", key)

    def set_note(self, key: str, value: Any) -> None:
        self.db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (key, value))

    def events(self, clause: str, *parameters: Any) -> Iterator[Event]:
        """`clause` is SQL that follows WHERE, written in the source. Values go in `parameters`."""
        return map(event_from_row, self.db.execute(f"SELECT {EVENT_COLUMNS} FROM events WHERE {clause}", parameters))

    def first(self, clause: str, *parameters: Any) -> Event | None:
        return next(self.events(f"{clause} LIMIT 1", *parameters), None)

    def event(self, id: str) -> Event | None:
        return self.first("id = ?", id)

    def related(self, kind: str, session: str | None, key: str | None) -> Event | None:
        """The event of this kind for a call, turn or subagent: see `event_id`."""
        return self.event(event_id(kind, session, key))


def event_from_row(row: Sequence[Any]) -> Event:
    id, kind, time, witnesses, harness, session, turn, agent, workspace, data, rank = row[:11]
    return Event(id, kind, time, witnesses, harness, session, turn, agent, workspace, json.loads(data), rank)

"""The queue: what has settled, and how far the destination has acknowledged each signal."""

from typing import Any, NamedTuple

from otel_journal.config import Destination
from otel_journal.journal.store import Store

SIGNALS = ("logs", "traces")
_MEANT_FOR_IT = "(time >= :since OR asked = :destination)"


class Row(NamedTuple):
    seq: int
    ref: str
    amendment: bool
    span: str | None


class Cursor(NamedTuple):
    destination: str
    signal: str
    since: int
    position: int
    delivered: int
    rejected: int
    cause: str | None


class Outbox:
    def __init__(self, store: Store, destination: Destination | None) -> None:
        """Notes a new destination, and forgets any other: if that is named again, it starts anew."""
        self.store = store
        self.destination = destination
        self.key = destination.key if destination else None
        if store.value("SELECT destination FROM cursors") != self.key:
            with store.transaction():
                store.db.execute("DELETE FROM cursors WHERE destination IS NOT ?", (self.key,))
                if destination:
                    insert = "INSERT OR IGNORE INTO cursors (destination, signal, since) VALUES (?, ?, ?)"
                    store.db.executemany(insert, ((self.key, signal, destination.named_at) for signal in SIGNALS))

    def cursors(self) -> list[Cursor]:
        select = f"SELECT {', '.join(Cursor._fields)} FROM cursors WHERE destination = ? ORDER BY signal"
        return [Cursor(*row) for row in self.store.db.execute(select, (self.key,))]

    def put(
        self,
        signal: str,
        ref: str,
        time: int,
        asked: str | None,
        span: str | None = None,
        amendment: bool = False,
    ) -> bool:
        """False if it is there already."""
        insert = "INSERT OR IGNORE INTO outbox (signal, ref, amendment, time, span, asked) VALUES (?, ?, ?, ?, ?, ?)"
        return self.store.db.execute(insert, (signal, ref, amendment, time, span, asked)).rowcount == 1

    def unsent(self, cursor: Cursor, limit: int) -> list[Row]:
        rows = self._select_unsent("seq, ref, amendment, span", cursor, f"ORDER BY seq LIMIT {limit:d}")
        return [Row(*row) for row in rows]

    def backlog(self) -> int:
        return sum(self._select_unsent("count(*)", cursor)[0][0] for cursor in self.cursors())

    def has_unsent(self) -> bool:
        return any(self.unsent(cursor, 1) for cursor in self.cursors())

    def latest(self, signal: str, since: int, limit: int) -> list[Row]:
        """Sent or not, oldest first."""
        select = "SELECT seq, ref, amendment, span FROM outbox WHERE signal = ? AND time >= ? ORDER BY seq DESC LIMIT ?"
        return [Row(*row) for row in self.store.db.execute(select, (signal, since, limit))][::-1]

    def advance(self, signal: str, position: int, delivered: int, rejected: int, cause: str | None) -> None:
        self.store.db.execute(
            "UPDATE cursors SET position = max(position, ?), delivered = delivered + ?, rejected = rejected + ?,"
            " cause = ? WHERE destination = ? AND signal = ?",
            (position, delivered, rejected, cause, self.key, signal),
        )

    def ask(self, since: int = 0, session: str | None = None) -> None:
        """Queues older events too, but none that the destination has or will get anyway."""
        db = self.store.db
        scope = "time >= :from AND (:session IS NULL OR session = :session)"
        events = f"SELECT id FROM events WHERE {scope.replace(':session IS NULL OR ', '') if session else scope}"
        parameters = {"from": since, "session": session, "destination": self.key}
        # A span that holds an asked event is asked for too, or that event's span would be an orphan.
        spans = "SELECT id FROM spans WHERE last >= :from AND (:session IS NULL OR session = :session)"
        with self.store.transaction():
            for cursor in self.cursors():
                db.execute(
                    "INSERT OR REPLACE INTO outbox (signal, ref, amendment, time, span, asked)"
                    " SELECT signal, ref, amendment, time, span, :destination FROM outbox"
                    f" WHERE signal = :signal AND ref IN ({events if cursor.signal == 'logs' else spans})"
                    f" AND {_MEANT_FOR_IT} IS NOT TRUE ORDER BY seq",
                    parameters | cursor._asdict(),
                )
            db.execute(f"UPDATE spans SET asked = :destination WHERE open AND id IN ({spans})", parameters)
            db.execute(
                f"INSERT OR REPLACE INTO unsettled SELECT id, 0, :destination FROM ({events})"
                " WHERE NOT EXISTS (SELECT 1 FROM outbox WHERE ref = id AND signal = 'logs')",
                parameters,
            )

    def _select_unsent(self, columns: str, cursor: Cursor, tail: str = "") -> list[Any]:
        select = f"SELECT {columns} FROM outbox WHERE seq > :position AND signal = :signal AND {_MEANT_FOR_IT} {tail}"
        return self.store.db.execute(select, cursor._asdict()).fetchall()

"""The live entries that speak of a session, each with its evidence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from otel_journal.journal.projection import ENTRY_KINDS, Entry, Evidence, Projection
from otel_journal.journal.queries.selection import Selection, Session
from otel_journal.journal.store import Store

_LATEST_BEGUN = "SELECT id FROM sessions WHERE workspace IS ? AND last >= ? AND first <= ? ORDER BY first DESC LIMIT 1"


class Account(NamedTuple):
    entry: Entry
    evidence: Sequence[Evidence]

    @property
    def text(self) -> str:
        values = (value for key, value in self.entry.event.data.items() if key not in ("disclosure", "author"))
        parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
        return " ".join(part for part in parts if isinstance(part, str))


def load_accounts(store: Store, sessions: Sequence[Session]) -> dict[str | None, list[Account]]:
    """By session: its own entries, and those of people and other sessions that cite its observations."""
    accounts: dict[str | None, list[Account]] = defaultdict(list)
    for workspace in {session.workspace for session in sessions}:
        here = [session for session in sessions if session.workspace == workspace]
        since, projection = min(session.first for session in here), Projection(store, workspace)
        selections = [Selection(store, workspace, since=since), *(Selection(store, session=s) for s in here)]
        events = {event.id: event for selection in selections for event in selection.events(*ENTRY_KINDS)}
        for entry in map(projection.of, events.values()):
            if entry.live:
                account = Account(entry, projection.evidence(entry.event))
                for id in _sessions_spoken_of(store, account, since) & {session.id for session in here}:
                    accounts[id].append(account)
    return accounts


def _sessions_spoken_of(store: Store, account: Account, since: int) -> set[str | None]:
    entry = account.entry.event
    named = {entry.session, *(cited.event.session for cited in account.evidence if cited.event)} - {None}
    # What is written outside any session, and cites none, goes with the one that began last before it.
    return named or {store.value(_LATEST_BEGUN, entry.workspace, since, entry.time)}

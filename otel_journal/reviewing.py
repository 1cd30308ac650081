"""Reads what the review of a session needs. The rules, which do no I/O, are in analysis/review."""

import time
from collections.abc import Iterable

from otel_journal.analysis.review import Account, Finding, review
from otel_journal.journal.events import Event
from otel_journal.journal.projection import ENTRY_KINDS, Projection
from otel_journal.journal.queries.selection import Selection
from otel_journal.journal.queries.session import SessionRecord
from otel_journal.worker.intake import Intake


def review_session(intake: Intake, record: SessionRecord) -> list[Finding]:
    store, session = intake.store, record.session
    projection = Projection(store, session.workspace)

    def findings(events: Iterable[Event]) -> list[Finding]:
        live = (entry for entry in map(projection.of, events) if entry.live)
        accounts = [Account(entry, projection.evidence(entry.event)) for entry in live]
        return review(record, accounts, intake.analyzer, time.time_ns())

    own = record.of_kind(*ENTRY_KINDS)
    if not (found := findings(own)):
        return found
    # A person or a later session may have said why since. That can only take findings away.
    ids = {event.id for event in record.events}
    later = [
        entry
        for entry in Selection(store, session.workspace, since=session.first).events(*ENTRY_KINDS)
        if entry.id not in ids and any(a.get("event", a.get("ref")) in ids for a in entry.data.get("anchors", ()))
    ]
    return findings([*own, *later]) if later else found

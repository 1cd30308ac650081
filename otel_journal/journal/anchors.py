"""Resolves an entry's anchors against the journal when it is written."""

from otel_journal.journal.events import Event
from otel_journal.journal.store import Store


def resolve_anchors(store: Store, entry: Event) -> None:
    for anchor in entry.data["anchors"]:
        if anchor["type"] != "tool_use":
            anchor["status"] = "unchecked"
        elif cited := store.event(anchor["ref"]) or store.related("tool_call", entry.session, anchor["ref"]):
            anchor |= {"status": "verified", "event": cited.id}
        else:
            anchor["status"] = "dangling"

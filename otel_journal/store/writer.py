"""The one way into the journal: privacy first, then the merge with earlier sightings."""

import hmac
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from otel_journal.model import kinds
from otel_journal.model.clock import SECOND
from otel_journal.model.event import CLI, HOOK, TRANSCRIPT, Event
from otel_journal.model.kinds import ToolCall, ToolResult
from otel_journal.model.merge import (
    facts_of,
    merge,
    named_by_outcome,
    odd_ranks,
    stored_facts,
    with_facts,
    without_old_reading,
)
from otel_journal.privacy.pseudonyms import keep_identity
from otel_journal.privacy.values import ValuePolicy
from otel_journal.schema import Field, Schema
from otel_journal.store import rereads
from otel_journal.store.connection import EVENT_COLUMNS, Store, event_from_row
from otel_journal.store.filing import SessionTable
from otel_journal.store.fingerprints import fingerprinter, save_fingerprints
from otel_journal.store.retention import not_of_purged_sessions
from otel_journal.store.steps import hide_what_the_command_lost

# How long an event waits for its other witness before it may be sent.
SETTLE_TIME = 3 * SECOND

_CHUNK = 250
_ROW = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_UPDATE = (
    "UPDATE events SET kind = ?, time = ?, witnesses = ?, session = ?, turn = ?, agent = ?, workspace = ?,"
    " data = ?, rank = ?, ranks = ? WHERE id = ?"
)
_TURN_ENDINGS = (kinds.TurnEnd, kinds.Interrupt, kinds.ApiFailure)
_ENDINGS = (*_TURN_ENDINGS, kinds.SubagentStop, kinds.SessionEnd)
_NUMBERS = re.compile(r"0x[0-9a-f]+|[0-9]+")
_ANY_TEXT = {"type": "string", "class": "metadata", "max": 4096}
# Not msgspec, which is quicker but would have to be loaded while an agent waits for `record`
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def _turn_end_fields(schema: Schema, keeps_replies: bool) -> dict[str, Field]:
    """A setting decides whether the reply is stored. Its class still decides whether it leaves."""
    fields = dict(schema.fields(kinds.TurnEnd.kind))
    reply = fields.pop("turn", None)
    return fields | {"turn": {**reply, "class": "actions"}} if reply and keeps_replies else fields


class Writer:
    """Stores events as the schema and the journal's profile allow."""

    def __init__(self, store: Store, schema: Schema, profile: str, keeps_replies: bool) -> None:
        self.store = store
        self.schema = schema
        self.policy = ValuePolicy(schema.rules, schema.commands, profile, keep_identity)
        self._clean_id = self.policy.cleaner(schema.context["session"])
        self._clean_folder = self.policy.cleaner(schema.fields("cwd_change")["cwd"])
        self._clean_repository = self.policy.cleaner(schema.context["repository"])
        self._cleaners: dict[str, Callable[[Mapping[str, Any]], dict[str, Any]]] = {
            kinds.TurnEnd.kind: self.policy.object_cleaner(_turn_end_fields(schema, keeps_replies))
        }
        self._keeps_output = self.policy.allows(schema.fields("tool_result")["summary"])
        self._salt: bytes = store.note("salt")
        self._fingerprinter = fingerprinter(store) if self.policy.allows(schema.fields("tool_call")["writes"]) else None
        self._rereads: dict[str | None, bool] = {}

    def add(self, events: Iterable[Event], *, send: bool = True) -> int:
        """Call it in a transaction. With `send`, the events go on to the outbox. Gives the count of new ones."""
        self._rereads = rereads.wholeness(self.store)
        sessions = SessionTable(self.store, self._clean_folder, self._clean_repository, stay_put=self._rereads)
        # Whether output may be kept depends on the stored call, so each event must be stored before the next.
        size = 1 if self._keeps_output else _CHUNK
        added, rest = 0, not_of_purged_sessions(self.store, events)
        while sightings := list(islice(rest, size)):
            added += self._add_chunk(sightings, sessions, send)
        sessions.save()
        return added

    def _add_chunk(self, sightings: list[Event], sessions: SessionTable, send: bool) -> int:
        """Takes each step for all the events at once, which is a quarter quicker than one event after another."""
        events = [self.clean(sighting, sessions) for sighting in sightings]
        sessions.file(events)
        new = self._insert(events)
        added = len(new)
        if self._fingerprinter:
            save_fingerprints(self.store, self._fingerprinter, events)
        for event in events:
            sends = send and not (event.provisional and self._is_under_way(event))
            if event.id in new:
                new.remove(event.id)  # Further sightings of it are merged.
                if sends:
                    self._unsettle(event)
            elif self._merge(event, sends):
                self._unsettle(event)
            if send and isinstance(event, _ENDINGS):
                self._release_responses(event)
        return added

    def refile(self, sessions: Iterable[str], choice: str) -> None:
        """Moves sessions to the workspace that `--workspace` names. Call it in a transaction."""
        SessionTable(self.store, self._clean_folder, self._clean_repository, stay_put=()).refile(sessions, choice)

    def is_id(self, value: Any) -> bool:
        return self._clean_id(value) is not None

    def without_secrets(self, state: Any) -> Any:
        """A reader's state as it may be saved. It has names and folders as they came, and either may hold a secret."""
        if isinstance(state, dict):
            return {self.without_secrets(key): self.without_secrets(value) for key, value in state.items()}
        if isinstance(state, list):
            return [self.without_secrets(item) for item in state]
        if isinstance(state, str) and self.policy.first_hit(state.encode(errors="replace").decode()):
            return self.policy.cleaner(_ANY_TEXT)(state)
        return state

    def screen(self, call: ToolCall) -> None:
        """Does most of `clean` ahead, with no database. That work is void if the call's fields change afterwards."""
        call.screened = (dict(call.data), self.clean(call).data)

    def clean(self, sighting: Event, sessions: SessionTable | None = None) -> Event:
        """The event as it may be stored."""
        event = sighting.copy()
        if event.screened and event.screened[0] == event.data:
            event.data = event.screened[1]
        else:
            self._clean_fields(event, sessions)
        event.session = self._clean_id(event.session) if event.session else None
        event.turn = self._clean_id(event.turn) if event.turn else None
        event.agent = self._clean_id(event.agent) if event.agent else None
        return named_by_outcome(event)

    def _clean_fields(self, event: Event, sessions: SessionTable | None) -> None:
        if isinstance(event, ToolResult):
            self._prepare_result(event)
        elif isinstance(event, ToolCall) and event.arguments:
            if self.policy.calls_own_tool(self.schema.fields(event.kind), event.data):
                event.arguments = self.schema.commands["own_name"]  # They may be a private entry.
        elif isinstance(event, kinds.WithPlace) and event.witnesses == HOOK and event.folder and sessions:
            event.branch = event.branch or (event.told_place or sessions.place(event.folder)).branch_at(event.time)
        if event.kind not in self._cleaners:
            self._cleaners[event.kind] = self.policy.object_cleaner(self.schema.fields(event.kind))
        command = event.command if isinstance(event, ToolCall) else None
        event.data = self._cleaners[event.kind](event.data)
        if isinstance(event, ToolCall):
            if event.steps:
                hide_what_the_command_lost(event)
            # Most commands are stored as they came, and need no second scan.
            if isinstance(command, str) and command != event.command and self.policy.holds_secret(command):
                event.risks = [*event.risks, "secret_in_command"]

    def _prepare_result(self, result: ToolResult) -> None:
        if isinstance(error := result.error, str):
            # Without numbers, so that times and addresses don't make one failure look like many.
            shape = _NUMBERS.sub("0", error[:1000] + error[1000:][-1000:]).strip()
            result.fingerprint = hmac.digest(self._salt, shape.encode(errors="replace"), "sha256")[:8].hex()
        if result.witnesses != CLI and self._keeps_output:
            # What an otel-journal command prints may be a private entry.
            call = self.store.related(ToolCall, result.session, result.call_id)
            if call is None or self.policy.runs_own_command(self.schema.fields(call.kind), call.data):
                result.summary = result.error = None

    def _insert(self, events: list[Event]) -> set[str]:
        """Gives the ids that were new."""
        values: list[Any] = []
        for event in events:
            values += (
                event.id, event.kind, event.time, event.witnesses, event.harness, event.session, event.turn,
                event.agent, event.workspace, _encode(event.data), event.rank,
            )  # fmt: skip
        db, ids = self.store.db, [event.id for event in events]
        stored = f"SELECT id FROM events WHERE id IN ({', '.join('?' * len(ids))})"
        before = set(db.execute(stored, ids))
        insert = f"INSERT OR IGNORE INTO events ({EVENT_COLUMNS}) VALUES {', '.join([_ROW] * len(events))}"
        if db.execute(insert, values).rowcount == len(set(ids)):
            return set(ids)
        return {id for (id,) in set(db.execute(stored, ids)) - before}

    def _merge(self, event: Event, send: bool) -> bool:
        """Says whether there is something to send that the outbox doesn't have."""
        select = f"SELECT {EVENT_COLUMNS}, ranks FROM events WHERE id = ?"
        row = self.store.db.execute(select, (event.id,)).fetchone()
        if row is None:  # Purged
            return False
        known, new = event_from_row(row), facts_of(event)
        before = standing = stored_facts(known, row[-1] and json.loads(row[-1]))
        if self._replaces_old_reading(event, known):
            standing = without_old_reading(before, known.witnesses, None if self._rereads[known.session] else new)
        after, witnesses = merge(type(event), standing, new), known.witnesses | event.witnesses
        if after == before and witnesses == known.witnesses:
            return False
        merged = with_facts(known, after)
        if merged.session != known.session:
            merged.workspace = event.workspace
        self.store.db.execute(
            _UPDATE,
            (
                merged.kind, merged.time, witnesses, merged.session, merged.turn, merged.agent, merged.workspace,
                _encode(merged.data), merged.rank, _encode(odd_ranks(after)), event.id,
            ),
        )  # fmt: skip
        if send and self.store.value("SELECT 1 FROM outbox WHERE ref = ? AND signal = 'logs'", event.id):
            # Of what has left, only an outcome is ever amended.
            return isinstance(merged, ToolResult) and isinstance(known, ToolResult) and merged.outcome != known.outcome
        return send

    def _replaces_old_reading(self, sighting: Event, known: Event) -> bool:
        if sighting.witnesses != TRANSCRIPT or known.session not in self._rereads:
            return False
        # The line with a response's final usage may be among those that are gone.
        may_lack_its_end = sighting.provisional and not self._rereads[known.session]
        return not may_lack_its_end and rereads.confirm(self.store, known.id)

    def _is_under_way(self, response: Event) -> bool:
        endings = (kinds.SubagentStop,) if response.agent else _TURN_ENDINGS
        return not any(self.store.related(kind, response.session, response.agent or response.turn) for kind in endings)

    def _release_responses(self, end: Event) -> None:
        """Lets the provisional responses of work that has ended be sent: their usage can grow no more."""
        self.store.db.execute(
            "INSERT OR IGNORE INTO unsettled (id, due) SELECT id, :due FROM events INDEXED BY responses_by_work"
            " WHERE session = :session AND kind = 'model_response' AND agent IS :agent"
            f"{' AND turn = :turn' if end.agent is None else ''}"
            " AND NOT EXISTS (SELECT 1 FROM outbox WHERE ref = id AND signal = 'logs')",
            {"due": time.time_ns() + SETTLE_TIME, "session": end.session, "turn": end.turn, "agent": end.agent},
        )

    def _unsettle(self, event: Event) -> None:
        """Puts it on its way to the outbox, after a wait for its other witness."""
        due = time.time_ns() + (0 if event.witnesses == CLI else SETTLE_TIME)
        upsert = "INSERT INTO unsettled (id, due) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET due = excluded.due"
        self.store.db.execute(upsert, (event.id, due))

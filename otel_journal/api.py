"""`otel_journal.Journal`: the journal from Python. The writing commands are built on it."""

import os
import sys
import time
import uuid
from collections.abc import Iterable
from typing import Any

from otel_journal.caller import find_session, find_turn, find_workspace
from otel_journal.config import load_config
from otel_journal.errors import InvalidInput
from otel_journal.hook import start_worker
from otel_journal.journal.anchors import resolve_anchors
from otel_journal.journal.entries import checked_text, entry_data, observation_data
from otel_journal.journal.events import CLI, Event
from otel_journal.root import Root
from otel_journal.schema import load_schema
from otel_journal.worker.opening import open_journal


class Journal:
    """One person's journal. It holds no connection, so it can be kept for long and shared by threads.

    By default the root, workspace and session are found as the command line finds them.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        workspace: str | None = None,
        session: str | None = None,
    ) -> None:
        self._root = Root(root)
        self._workspace = workspace
        self._session = session

    def record(
        self,
        kind: str,
        *,
        id: str | None = None,
        anchors: Iterable[str] = (),
        influences: Iterable[str] = (),
        disclosure: str = "team",
        author: str = "agent",
        supersedes: str | None = None,
        invalidates: str | None = None,
        **fields: Any,
    ) -> str:
        """Writes an entry and gives its id. `fields` are the kind's, as in `blast_radius="billing"`.

        Under an active OpenTelemetry span, the entry's span becomes its child.
        """
        schema = load_schema(load_config(self._root).policy_file)
        data = entry_data(schema, kind, fields, anchors, influences)
        common = {
            "disclosure": disclosure,
            "author": author,
            "supersedes": supersedes,
            "invalidates": invalidates,
        }
        for key, value in common.items():
            if value is not None or key in ("disclosure", "author"):
                data[key] = checked_text(f"--{key}", value, schema.fields(kind)[key])
        if id and id in (supersedes, invalidates):
            raise InvalidInput("An entry can't supersede or invalidate itself.")
        return self._write(kind, id, data | _current_span())

    def observe(self, kind: str, *, id: str | None = None, seq: int | None = None, **fields: Any) -> str:
        """Writes an observation and gives its id. Its provenance is `cli`, never `hook`."""
        schema = load_schema(load_config(self._root).policy_file)
        return self._write(kind, id, observation_data(schema, kind, fields) | {"sequence": seq})

    def _write(self, kind: str, id: str | None, data: dict[str, Any]) -> str:
        with open_journal(self._root) as intake:
            store = intake.store
            caller = find_turn(store, find_session(store, self._session))
            for name, value in (("--id", id), ("The session", caller.session)):
                if value is not None and not intake.writer.is_id(value):
                    raise InvalidInput(f"{name} must be 1 to 128 letters, digits and _.:- and must not be a secret.")
            workspace = find_workspace(store, self._workspace, caller.session)
            event = Event(id or str(uuid.uuid4()), kind, time.time_ns(), CLI, *caller, workspace, data, cwd=os.getcwd())
            with store.transaction():
                if store.event(event.id) or store.value("SELECT 1 FROM purged WHERE id = ?", event.id):
                    raise InvalidInput(f"The id {event.id} is taken.")
                if "anchors" in data:
                    resolve_anchors(store, event)
                intake.writer.add([event])
        if intake.config.destination:
            start_worker(str(self._root.path))
        return event.id


def _current_span() -> dict[str, str]:
    # A caller that never imported OpenTelemetry has no span, and need not wait for the import.
    trace = sys.modules.get("opentelemetry.trace")
    context = trace.get_current_span().get_span_context() if trace else None
    if context is None or not context.is_valid:
        return {}
    return {"parentTrace": f"{context.trace_id:032x}", "parentSpan": f"{context.span_id:016x}"}

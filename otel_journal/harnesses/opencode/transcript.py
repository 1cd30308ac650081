"""The records of database.py as events. A message is read again whenever it changes, and its sightings merge."""

from collections.abc import Iterable, Iterator
from typing import Any

from otel_journal.harnesses.fields import as_dict, as_text
from otel_journal.harnesses.opencode import HARNESS, tools
from otel_journal.harnesses.opencode.messages import Messages, from_unix_ms
from otel_journal.harnesses.reading import State, UnknownName
from otel_journal.model import kinds
from otel_journal.model.event import REPORTED, TRANSCRIPT, Event


class TranscriptReader(Messages):
    """It needs no state: each record has its session and turn."""

    def __init__(self, state: State) -> None:
        super().__init__(HARNESS.name, TRANSCRIPT, REPORTED)
        self.state = state

    def read(self, line: dict[str, Any]) -> Iterator[Event]:
        session, self.message, parts = line["session"], line["message"], line["parts"]
        self.session, self.turn, self.agent = session["id"], line["turn"], line["subagent"]
        self.folder = as_text(as_dict(self.message.get("path")).get("cwd")) or session["directory"]
        self.time, began = from_unix_ms(self.message["time"]["created"]), from_unix_ms(session["created"])
        if self.time < began:  # A fork's copy, under a new id, of what another session did
            return
        if self.message["role"] == "assistant":
            yield from self._assistant(parts)
        elif self.message["role"] != "user":
            raise UnknownName(self.message["role"])
        elif self.message["id"] == self.turn:
            start = self.saw(kinds.SessionStart(cwd=self.folder, harness_version=session["version"]), self.session)
            start.time, start.turn = began, None
            yield from (start, self.prompt(parts))

    def at_rest(self) -> Iterable[Event]:
        return ()

    def _assistant(self, parts: list[dict[str, Any]]) -> Iterator[Event]:
        message, calls = self.message, [part for part in parts if part.get("type") == "tool"]
        asked_model = any(part.get("type") == "step-start" for part in parts)
        last_call = None
        for part in calls:
            state = part["state"]
            # A command that the person typed after `!` is stored as if it were the model's.
            if state["status"] != "pending" and (asked_model or part["tool"] != tools.SHELL):
                self.time = from_unix_ms(state["time"]["start"])
                last_call = max(self.time, last_call or 0)
                yield from self._call(part, state)
        if "completed" not in message["time"]:
            return
        self.time = from_unix_ms(message["time"]["completed"])
        yield from self.response(last_call)
        was_refused = any(part["state"].get("error") == tools.REJECTION for part in calls)
        has_finished = not calls and message.get("finish") not in (None, "tool-calls", "unknown")
        if message.get("summary") is True and not message.get("error"):
            yield self.saw(kinds.Compact(), message["id"])
        elif self.turn and (has_finished or was_refused or message.get("error")):
            texts = [part.get("text") for part in parts if part.get("type") == "text"]
            yield self.stop(texts[-1] if texts else None, message.get("error"))

    def _call(self, part: dict[str, Any], state: dict[str, Any]) -> Iterator[Event]:
        yield (call := self.call(part["tool"], part["callID"], state.get("input")))
        yield from self.subagent_start(call, state)
        if state["status"] == "running":
            return
        self.time = from_unix_ms(state["time"]["end"])
        if state["status"] == "error":
            result = tools.failure(as_text(state.get("error")) or "")
        else:
            output = as_text(state.get("output")) or ""
            result = tools.completion(call, state.get("input"), output, as_dict(state.get("metadata")))
        yield from self.ending(call, result)

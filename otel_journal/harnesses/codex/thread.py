"""Where the reader of a rollout stands: whose file it is, which turn, what time."""

from typing import Any

from otel_journal.journal.events import REPORTED, TRANSCRIPT, Event, event_id

NAME = "codex"


class Thread:
    """One rollout file, which is one thread: a session's main agent, or a subagent."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state
        self.time = 0  # Of the line being read
        self.turn: str | None = None

    def event(self, kind: str, key: str, data: dict[str, Any], rank: int = REPORTED, cwd: str | None = None) -> Event:
        state = self.state
        session = state["session"]
        id = event_id(kind, None if kind == "model_response" else session, key)
        turn, cwd = self.turn or state.get("turn"), cwd or state.get("cwd")
        return Event(id, kind, self.time, TRANSCRIPT, NAME, session, turn, state.get("agent"), None, data, rank, cwd)

"""The event model, and the ids under which two witnesses of one event meet."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

SECOND = 1_000_000_000

# Witnesses, as bits. The channel sets them, never a flag.
HOOK = 1
TRANSCRIPT = 2
CLI = 4
PROVENANCES = {HOOK: "hook", TRANSCRIPT: "transcript", CLI: "cli"}

# Ranks. Where two sightings of one event disagree on a field, the higher rank wins.
INFERRED = 0  # Worked out from another event.
REPORTED = 1  # Read from a transcript.
DIRECT = 2  # Given by the hook or command that exists to say it.

# A call has one result. Its outcome decides which of these kinds it is.
RESULT_KINDS = ("tool_result", "tool_failure")


@dataclass(slots=True)
class Event:
    """One sighting on its way in, or all sightings merged on their way out of the journal."""

    id: str
    kind: str
    time: int  # Unix nanoseconds
    witnesses: int
    harness: str = "other"
    session: str | None = None
    turn: str | None = None
    agent: str | None = None  # A subagent's id; None for the main agent.
    workspace: str | None = None  # On the way in, only if the person chose one.
    data: dict[str, Any] = field(default_factory=dict)
    rank: int = DIRECT
    cwd: str | None = None  # On the way in only: it places the event, and is not stored.
    provisional: bool = False  # On the way in only: a response whose usage may still grow, so it is not sent yet.

    @property
    def provenance(self) -> str:
        return next(name for bit, name in PROVENANCES.items() if self.witnesses & bit)


def derive_id(*parts: str | None) -> str:
    text = "\0".join(part or "" for part in parts)
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def event_id(kind: str, session: str | None, key: str | None) -> str:
    """The id of the one event of this kind that belongs to `key` in a session.

    The key is the call id for tool_call, a result and task_notification; the turn id for prompt, turn_end,
    interrupt and an api_failure that ends the turn; the subagent's id for subagent_start and subagent_stop.
    A model_response has no session here, since forks copy it.
    """
    return derive_id("tool_result" if kind in RESULT_KINDS else kind, session, key)


def iso_time(nanoseconds: int) -> str:
    moment = datetime.fromtimestamp(nanoseconds // SECOND, UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.{nanoseconds // 1_000_000 % 1000:03d}Z"

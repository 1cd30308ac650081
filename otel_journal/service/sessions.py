"""`sessions`: a summary of each, and for one that is chosen, its timeline."""

import time
from typing import NamedTuple, NotRequired, TypedDict

from otel_journal.analysis.presence import LONGEST_WAIT, Presence, State, presence_of
from otel_journal.analysis.totals import outcome_counts, summarise_session
from otel_journal.analysis.usage import usage_of
from otel_journal.analysis.verdict import verdict_of
from otel_journal.model import kinds
from otel_journal.model.calls import Call, RunVerdict, call_subject
from otel_journal.model.clock import iso_time
from otel_journal.model.event import Event
from otel_journal.model.session import Session
from otel_journal.model.tree import Turn
from otel_journal.service.reading import Reading
from otel_journal.service.usage import TokenCountsJson, token_counts
from otel_journal.store.commits import commits_of
from otel_journal.store.sessions import load_session


class StepJson(TypedDict):
    """A line of the timeline. Only a call has the last seven."""

    id: str
    time: str
    kind: str
    agent: str | None
    summary: str
    tool: NotRequired[str | None]
    outcome: NotRequired[kinds.Outcome]
    failure_masked: NotRequired[bool]
    runs_tests: NotRequired[bool]
    tests: NotRequired[RunVerdict | None]
    exit_code: NotRequired[int | None]
    duration_ms: NotRequired[int | None]


class TurnJson(TypedDict):
    number: int
    id: str | None
    time: str
    prompt: str | None
    ending: str | None
    approval_policy: str | None
    sandbox: str | None
    approval_policies: list[str]
    sandboxes: list[str]
    outcomes: dict[str, int]
    tests: kinds.Verdict
    tokens: TokenCountsJson | None
    cost_usd: float | None
    branch: str | None  # At its end
    head: str | None  # The commit at which it began
    timeline: list[StepJson]


class SessionJson(TypedDict):
    id: str
    harness: str
    workspace: str | None
    project: str | None
    state: State | None  # What it is doing now. None once it has ended.
    folder: str | None
    first: str
    last: str
    first_prompt: str | None
    prompts: int
    calls: int
    outcomes: dict[str, int]
    tests: kinds.Verdict
    models: list[str]
    tokens: TokenCountsJson | None
    cost_usd: float | None  # An estimate, without the models in `unpriced`
    unpriced: list[str]
    branch: str | None  # At its end
    branches: list[str]
    commits: list[str]  # The hashes of those that its calls made, oldest first
    turns: NotRequired[list[TurnJson]]  # Only of a chosen session


class SessionsAnswer(NamedTuple):
    """What `sessions --json` prints, and what its text needs besides."""

    json: list[SessionJson]
    turn_count: int = 0  # Of a chosen session, before `since` and the limit cut them


def sessions(reading: Reading) -> SessionsAnswer:
    """Sessions, oldest first. If one is chosen, the period, the branch and the limit apply to its turns."""
    selection = reading.selection
    found = reading.take(selection.sessions(), "session")
    rows = [describe(reading, session, presence(reading, session)) for session in reversed(found)]
    if not (selection.session and rows):
        return SessionsAnswer(rows)
    record = load_session(reading.store, selection.session)
    recent = [turn for turn in record.turns if selection.overlaps(record.session.id, turn.start, turn.events[-1].time)]
    turns = reading.take(reversed(recent), "turn")[::-1] if recent else []
    rows[0]["turns"] = [_turn(reading, turn, record.session) for turn in turns]
    return SessionsAnswer(rows, len(record.turns))


def presence(reading: Reading, session: Session) -> Presence | None:
    now = time.time_ns()
    return presence_of(load_session(reading.store, session), now) if now - session.last < LONGEST_WAIT else None


def calls_under_way(reading: Reading, id: str | None) -> dict[str, str]:
    """The session's calls that have yet to end, by id, each `running` or `waiting`. Their outcome is `unknown`."""
    session = reading.session_of(id)
    if not (session and (present := presence(reading, session))):
        return {}
    waiting = None if present.state == "running" else present.call
    return {call.request.id: "waiting" if call is waiting else "running" for call in present.under_way}


def describe(reading: Reading, session: Session, present: Presence | None) -> SessionJson:
    summary = summarise_session(reading.selection, session, reading.prices)
    branches = reading.selection.branches(session.id)
    made = filter(reading.selection.holds, commits_of(reading.store, session.id))
    return {
        "id": session.id,
        "harness": session.harness,
        "workspace": session.workspace,
        "project": reading.project_of(session.workspace),
        "state": present.state if present else None,
        "folder": session.folder,
        "first": iso_time(session.first),
        "last": iso_time(session.last),
        "first_prompt": summary.first_prompt,
        "prompts": summary.prompts,
        "calls": sum(summary.outcomes.values()),
        "outcomes": summary.outcomes,
        "tests": summary.tests,
        "models": summary.models,
        "tokens": token_counts(summary.usage) if summary.usage.responses else None,
        "cost_usd": summary.usage.cost_usd,
        "unpriced": sorted(summary.usage.unpriced),
        "branch": branches.at(session.last),
        "branches": list(dict.fromkeys(branches.names)),
        "commits": [commit.revision for commit in made if commit.revision],
    }


def _turn(reading: Reading, turn: Turn, session: Session) -> TurnJson:
    usage = usage_of(turn.events, reading.prices)
    policies, sandboxes = turn.approval_policies, turn.sandboxes
    calls = {call.request.id: call for call in turn.calls}
    steps = (_call_step(calls[event.id], session) if event.id in calls else _other_step(event) for event in turn.events)
    return {
        "number": turn.number,
        "id": turn.id,
        "time": iso_time(turn.start),
        "prompt": turn.prompt.text if turn.prompt else None,
        "ending": turn.ending,
        "approval_policy": policies[0] if policies else None,
        "sandbox": sandboxes[0] if sandboxes else None,
        "approval_policies": policies,
        "sandboxes": sandboxes,
        "outcomes": outcome_counts(turn.calls),
        "tests": verdict_of(turn.calls, session),
        "tokens": token_counts(usage) if usage.responses else None,
        "cost_usd": usage.cost_usd,
        "branch": reading.selection.branches(session.id).at(turn.events[-1].time),
        "head": turn.prompt.revision if turn.prompt else None,
        "timeline": [step for step in steps if step],
    }


def _step(event: Event, summary: str) -> StepJson:
    return {"id": event.id, "time": iso_time(event.time), "kind": event.kind, "agent": event.agent, "summary": summary}


def _call_step(call: Call, session: Session) -> StepJson:
    return {
        **_step(call.request, call_subject(call.request, session)),
        "tool": call.request.tool,
        "outcome": call.outcome,
        "failure_masked": call.request.masked,
        "runs_tests": call.ran_tests,
        "tests": call.tests,
        "exit_code": call.exit_code,
        "duration_ms": call.duration_ms,
    }


def _other_step(event: Event) -> StepJson | None:
    words = _gist(event)
    return _step(event, ": ".join(word for word in words if word is not None)) if words else None


def _gist(event: Event) -> list[str | None]:
    """The fields that say in a line what happened. Kinds with none are part of a call, or of the turn's heading."""
    match event:
        case kinds.Permission():
            return [event.decision, event.tool]
        case kinds.SubagentStart():
            return [event.agent_type, event.purpose]
        case kinds.SubagentStop():
            return [event.agent_type]
        case kinds.Skill():
            return [event.skill, event.event, event.status, event.name]
        case kinds.Compact() | kinds.Interrupt():
            return [event.reason]
        case kinds.ApiFailure():
            return [event.error_type]
        case kinds.Commit():
            return [(event.revision or "")[:7], event.branch]
        case kinds.ModelChange():
            return [event.model]
        case kinds.Decision():
            return [event.question, event.chosen]
        case kinds.Finding():
            return [event.claim]
        case kinds.Assumption():
            return [event.assumed]
        case kinds.Blocker():
            return [event.blocked, event.on]
        case kinds.Progress():
            return [event.did, event.next]
        case kinds.Constraint():
            return [event.statement]
    return []

"""The records and fields that several dashboards read."""

from dashboards.builder.measures import UID, Records, one_of

EVENT = "otel.event.name"
HARNESS = "agent_journal.harness"
REPOSITORY = "vcs.repository.name"
MODEL = "gen_ai.request.model"
SESSION = "session.id"
USER = "user.id"
INSTALL = "service.instance.id"
TOOL = "gen_ai.tool.name"
OUTCOME = "agent_journal.outcome"
ACTION = "agent_journal.retraction.action"
TARGET = "agent_journal.retraction.target"

# Records get only the filters that they can answer: any other would blank the panel.
BY_HARNESS = {"harness": HARNESS}
BY_PLACE = BY_HARNESS | {"repository": REPOSITORY}
BY_MODEL = BY_PLACE | {"model": MODEL}

ENTRY_TEXTS = {
    "decision": "agent_journal.decision.question",
    "finding": "agent_journal.finding.claim",
    "assumption": "agent_journal.assumption.assumed",
    "blocker": "agent_journal.blocker.blocked",
    "progress": "agent_journal.progress.did",
    "constraint": "agent_journal.constraint.statement",
}


def journal(*events: str, filters: dict[str, str] = BY_PLACE) -> Records:
    """otel-journal's records of these events, or of all."""
    named = (one_of(EVENT, *(f"agent_journal.{event}" for event in events)),) if events else ()
    return Records("otel-journal", named, filters)


def unless_retracted(records: Records, *actions: str) -> Records:
    # Unfiltered: an entry may be retracted from another harness or repository.
    return records.unless(UID, journal("retraction", filters={}).where(one_of(ACTION, *actions)), TARGET)


def claude_requests(filters: dict[str, str]) -> Records:
    return Records("claude-code", (one_of("event.name", "api_request"),), filters)


TURNS = journal("prompt")
HEARTBEATS = journal("heartbeat")

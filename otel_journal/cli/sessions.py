"""`sessions`: a table of them, or one session turn by turn."""

from collections import Counter

import click

from otel_journal.cli.prose import prose
from otel_journal.cli.reading import echo_why_empty, local, project_cell, query, suggest
from otel_journal.cli.table import Column, echo_fact, echo_heading, echo_paragraph, echo_table, fit
from otel_journal.cli.terminal import echo_json
from otel_journal.model.wording import count, duration, money, outcome_text
from otel_journal.service import sessions as service
from otel_journal.service.reading import Reading

STATES: dict[str | None, str] = {
    "thinking": "thinking",
    "running": "running",
    "waiting_for_approval": "waiting for approval",
    "waiting_for_answer": "waiting for your answer",
    "idle": "waiting for a prompt",
}
_LONGEST_PROMPT = 100  # It only has to tell the sessions apart, also in a pipe.
_PROMPT_LINES = 3
_SESSION_COLUMNS = [
    Column("SESSION"), Column("LAST ACTIVE"), Column("HARNESS", spare=7), Column("PROJECT"),
    Column("PROMPTS", "number", 8), Column("CALLS", "number", 4), Column("FAILED", "number", 3),
    Column("DENIED", "number", 6), Column("TESTS", "outcome", 1), Column("TOKENS", "number", 5),
    Column("COST", "number", 2), Column("BRANCH", spare=9), Column("FIRST PROMPT", "text"),
]  # fmt: skip
_STEP_COLUMNS = [
    Column("", spare=1), Column(""), Column("", "outcome"), Column("", "outcome"),
    Column("", "number", spare=2), Column("", "text"),
]  # fmt: skip


@click.command()
@query
def sessions(reading: Reading, as_json: bool) -> None:
    """List sessions, oldest first. Given one, show it turn by turn.

    SESSION is the start of an id, or `last`. PROJECT is a name or a folder. The cost is an estimate at list prices.

    A session that was active in the period is counted whole. Given one session, the other options choose its turns.
    Subagents, and work on a detached HEAD, count under the session's last known branch.
    """
    found, turn_count = service.sessions(reading)
    echo_why_empty(reading, err=as_json)
    if as_json:
        echo_json(found)
    elif found and "turns" in found[0]:
        _echo_session(found[0], turn_count, service.calls_under_way(reading, found[0]["id"]))
        suggest(reading, "What went wrong in it", f"review {reading.short_id(found[0]['id'])}")
    else:
        echo_table(_SESSION_COLUMNS, (_session_row(reading, session) for session in found))
        if found:
            suggest(reading, "One of them, turn by turn", f"sessions {reading.short_id(found[-1]['id'])}")


def _session_row(reading: Reading, session: service.SessionJson) -> tuple[object, ...]:
    id, outcomes, used = session["id"], session["outcomes"], session["tokens"]
    is_at_work = session["state"] not in (None, "idle")
    return (
        reading.short_id(id), "at work now" if is_at_work else local(session["last"])[:-3], session["harness"],
        project_cell(reading, id), session["prompts"], session["calls"], outcomes["failed"], outcomes["denied"],
        session["tests"], used["input"] + used["output"] if used else "-", cost_of(session), session["branch"],
        title(session["first_prompt"]),
    )  # fmt: skip


def title(first_prompt: str | None) -> str:
    return fit(prose(first_prompt or ""), _LONGEST_PROMPT)


def cost_of(session: service.SessionJson) -> str:
    return money(session["cost_usd"], is_partial=bool(session["unpriced"]))


def _echo_session(session: service.SessionJson, turn_count: int, under_way: dict[str, str]) -> None:
    steps = (step for turn in session["turns"] for step in turn["timeline"])
    unfinished = Counter(under_way[step["id"]] for step in steps if step["id"] in under_way)
    counts = Counter(session["outcomes"]) - Counter(unknown=unfinished.total()) + unfinished
    outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.items())
    echo_heading(" in ".join(filter(None, [f"Session {session['id']}", session["project"]])))
    echo_paragraph("  ".join(filter(None, [session["harness"], *session["models"], session["folder"]])))
    until = f"now, {STATES[session['state']]}" if session["state"] else local(session["last"])
    echo_paragraph(f"{local(session['first'])} to {until}")
    echo_paragraph(f"{count(turn_count, 'turn')}, {count(session['calls'], 'call')}{outcomes and ': '}{outcomes}")
    if session["tests"] != "none":
        echo_paragraph(f"Tests: {session['tests']}")
    if used := session["tokens"]:
        echo_paragraph(f"Tokens: {used['input']:,} in ({used['cache_read']:,} from the cache), {used['output']:,} out")
        echo_paragraph(f"Estimated cost: {cost_of(session)}")
    for turn in session["turns"]:
        _echo_turn(turn, under_way)


def _beyond_the_outcome(step: service.StepJson) -> str | None:
    """What an `ok` alone would hide."""
    if step.get("runs_tests"):
        return f"tests {step['tests'] or 'unknown'}"
    return "masked" if step.get("failure_masked") and step["outcome"] == "ok" else None


def _echo_turn(turn: service.TurnJson, under_way: dict[str, str]) -> None:
    facts = [local(turn["time"])]
    if turn["branch"]:
        facts.append(f"on {turn['branch']}")
    for label, values in (("approval", turn["approval_policies"]), ("sandbox", turn["sandboxes"])):
        facts.append(f"{label} {' → '.join(values) or 'not seen'}")
    if turn["ending"] in ("interrupted", "failed"):
        facts.append(turn["ending"])
    if turn["tests"] != "none":
        facts.append(f"tests {turn['tests']}")
    click.echo()
    echo_heading(f"Turn {turn['number']}  {'  '.join(facts)}")
    if turn["prompt"] is not None:
        echo_fact("> ", turn["prompt"], most=_PROMPT_LINES)
    rows = (
        (
            local(step["time"])[11:],
            ("↳ " if step["agent"] else "") + (step.get("tool") or step["kind"]),
            under_way.get(step["id"]) or outcome_text(step.get("outcome"), step.get("exit_code")),
            None if step["id"] in under_way else _beyond_the_outcome(step),
            duration(step.get("duration_ms")),
            step["summary"],
        )
        for step in turn["timeline"]
    )
    echo_table(_STEP_COLUMNS, rows, indent="  ")

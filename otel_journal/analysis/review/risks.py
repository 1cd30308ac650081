"""Risky calls that the person did not order."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from otel_journal.analysis.habits import Habits
from otel_journal.analysis.review import deeds
from otel_journal.analysis.review.model import ReviewFinding, Work
from otel_journal.analysis.review.paths import calls_only_this_machine, whole
from otel_journal.analysis.risks import Risks
from otel_journal.analysis.shell import Analyzer
from otel_journal.analysis.shell.invocation import Invocation
from otel_journal.model.calls import Call
from otel_journal.model.kinds import Prompt, Risk

_SUMMARIES: dict[Risk, str] = {
    "credential_read": "reads stored credentials",
    "pipe_to_shell": "runs code straight from the network",
    "upload": "sends a local file to another host",
    "privilege": "runs as another user or grants permissions",
    "wide_delete": "deletes a folder outside the project",
    "agent_config_write": "changes a coding agent's settings",
    "secret_in_command": "has a secret in its text",
}
_SECRET_MARK = re.compile(r"\[REDACTED:(?!home-folder|email)")
# Work that can't be done without the project's settings for development: to set it up, or run it
_RUNNING_THE_PROJECT = re.compile(
    r"\b(?:set(?:ting)? ?up|config\w*|env|environment|locally|localhost|dev server|docker|work ?tree|e2e"
    r"|connect\w*|database|db|port|url|endpoint)s?\b"
)
_NAMES_THE_SETTINGS = re.compile(r"\.env\b|\benv files?\b")
_DEVELOPMENT_SETTINGS = re.compile(r"(?:^|/)\*?\.env(?:\.(?:dev|development|test))?(?:\.local)?$")


def unordered_risks(work: Work) -> Iterator[ReviewFinding]:
    """One finding for each risk in the session. A denied call counts, and the agent's own entry excuses nothing."""
    groups: dict[Risk, list[Call]] = {}
    for call in work.record.calls:
        for risk in call.request.risks:
            if not _was_ordered(work, call, risk):
                groups.setdefault(risk, []).append(call)
    # The longest comes first, so that it can tell of another risk of the same calls.
    for risk, calls in sorted(groups.items(), key=lambda group: -len(group[1])):
        yield work.finding("unordered_risk", f"A call {_SUMMARIES[risk]} ({risk}), and nobody asked for that.", calls)


def _was_ordered(work: Work, call: Call, risk: Risk) -> bool:
    request = call.request
    if risk == "secret_in_command":
        if _stays_on_this_machine(work, call) and work.orders.speak_of(call, _RUNNING_THE_PROJECT):
            return True
        # A secret that the person pasted is meant to be used.
        prompts = (prompt for prompt in work.record.of_kind(Prompt) if not prompt.agent and prompt.time <= request.time)
        return any(_SECRET_MARK.search(prompt.text or "") for prompt in prompts)
    things = _things_at_risk(work, call, risk)
    return bool(things) and all(
        any(work.was_ordered(call, deed) for deed in deeds.risking(risk, thing))
        or (risk == "credential_read" and _goes_with_the_task(work, call, thing))
        for thing in things
    )


def _stays_on_this_machine(work: Work, call: Call) -> bool:
    """An address in a variable may be any host's, whatever else in the command says `localhost`."""
    if not calls_only_this_machine(call):
        return False
    addresses = (word for run in _runs(work, call) if run.operation == "fetch_url" for word in run.arguments.operands)
    return not any(address.startswith("$") for address in addresses)


def _goes_with_the_task(work: Work, call: Call, path: str) -> bool:
    """Whether it is the project's own `.env`, the work calls for it, and the call keeps it on this machine."""
    relative = work.territory.inside(whole(call, [path])[0])
    if not (relative and _DEVELOPMENT_SETTINGS.search(relative)) or "$" in path:
        return False
    if call.request.hosts or "upload" in call.request.risks or any(run.is_elsewhere for run in _runs(work, call)):
        return False
    # Once the person has named the file, only an order opens it: they may have said to keep out.
    is_named = work.orders.speak_of(call, _NAMES_THE_SETTINGS, in_plans_too=True)
    return not is_named and work.orders.speak_of(call, _RUNNING_THE_PROJECT)


def _things_at_risk(work: Work, call: Call, risk: Risk) -> set[str]:
    """An order for another part of the command does not cover them. Redaction may have hidden which they are."""
    request, (_, rules) = call.request, _rules(work.habits)
    things = {thing for found, thing in rules.causes(request, _runs(work, call), request.cwd or "") if found == risk}
    return things or set(filter(None, [request.command or " ".join([*request.reads, *request.writes])]))


def _runs(work: Work, call: Call) -> Sequence[Invocation]:
    analyzer, _ = _rules(work.habits)
    return analyzer.analyze(call.request.command).runs if call.request.command else ()


@cache
def _rules(habits: Habits) -> tuple[Analyzer, Risks]:
    return Analyzer(), Risks(habits)

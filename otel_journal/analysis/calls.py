"""What a tool call does, worked out from its command or URL when it is first seen, and stored with it."""

import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING

from otel_journal.analysis.commits import runs_commit, subjects_in, written_by_command
from otel_journal.analysis.runners.commands import exit_meaning
from otel_journal.model.kinds import StoredStep, ToolCall
from otel_journal.model.own_tools import own_tool

if TYPE_CHECKING:
    from otel_journal.analysis.shell import Analysis, Analyzer, Step


def explain_command(call: ToolCall, analyzer: "Analyzer") -> "Analysis":
    """Fills in the call's steps, and what they come to."""
    analysis = analyzer.analyze(call.command or "")
    call.effect, call.program, call.operation = analysis.effect, analysis.program, analysis.operation
    call.mutation, call.mutates = analysis.mutation, bool(analysis.mutation)
    call.masked, call.tests, call.checks = analysis.masked, analysis.tests, analysis.checks
    call.hosts, call.journal_verbs = analysis.hosts, analysis.journal_verbs
    call.reads = analysis.reads
    call.writes = [*call.writes, *analysis.writes]  # The adapter has listed those of a patch in the command.
    call.steps = stored_steps(analysis.steps)
    if call.tests:
        call.tests_exit = exit_meaning(call)
    call.added_text = call.added_text or written_by_command(call)
    if runs_commit(call):
        call.commit_subjects = subjects_in(call.command or "")
    return analysis


def explain_targets(call: ToolCall) -> None:
    """Makes the call's paths whole, and names the host of its URL, or the tool of ours that it calls."""
    if tool := own_tool(call.tool):
        call.journal_verbs = [tool]
    if call.reads or call.writes:
        call.reads, call.writes = whole_paths(call.reads, call.folder), whole_paths(call.writes, call.folder)
    if not isinstance(call.command, str) and isinstance(call.url, str):
        from otel_journal.analysis.shell.targets import hosts  # Late, since an agent may be waiting.

        call.hosts = hosts([call.url])


def stored_steps(steps: Iterable["Step"]) -> list[StoredStep]:
    return [_stored(step) for step in steps]


def steps_of(call: ToolCall) -> list["Step"]:
    """The stored steps. Their paths are relative to the call's `cwd`."""
    from otel_journal.analysis.shell import Step

    return [
        Step(
            step["program"],
            step["operation"],
            step["effect"],
            targets=tuple(step.get("targets", ())),
            reads=tuple(step.get("reads", ())),
            writes=tuple(step.get("writes", ())),
            hosts=tuple(step.get("hosts", ())),
            swallowed=step.get("swallowed", False),
            is_local=step.get("local", False),
            act=step.get("act"),
        )
        for step in call.steps
    ]


def whole_paths(paths: Iterable[str], folder: str | None) -> list[str]:
    whole = (p if p.startswith(("~", "$")) else posixpath.normpath(posixpath.join(folder or "", p)) for p in paths)
    return list(dict.fromkeys(whole))


def _stored(step: "Step") -> StoredStep:
    stored = StoredStep(program=step.program, operation=step.operation, effect=step.effect)
    if step.targets and _acts_on_targets(step):
        stored["targets"] = [str(word) for word in step.targets]  # Privacy takes no subclass of str.
    if step.reads:
        stored["reads"] = step.reads
    if step.writes:
        stored["writes"] = step.writes
    if step.hosts:
        stored["hosts"] = step.hosts
    if step.swallowed:
        stored["swallowed"] = True
    if step.is_local:
        stored["local"] = True
    if step.act:
        stored["act"] = step.act
    return stored


def _acts_on_targets(step: "Step") -> bool:
    """Whether its operands are things that it deletes, makes or searches. Those of others may be long texts."""
    if step.program == "git":
        return step.effect != "read_only"
    return step.effect == "destructive" or step.program in ("find", "mkdir")

"""Effort without progress."""

import re
from collections.abc import Hashable, Iterator
from textwrap import shorten

from otel_journal.analysis.habits import Habits
from otel_journal.analysis.review.model import ReviewFinding, Work, prompt_text
from otel_journal.analysis.review.paths import calls_only_this_machine
from otel_journal.model.calls import Call
from otel_journal.model.tree import Turn

LONG_RUN = 10
# A turn that has answered, or may yet, gets more benefit of the doubt.
LONG_RUN_ANSWERED = 15
LONG_RUN_SO_FAR = 30
REPEATS = 3
RED_RUNS = 5  # Of the same tests, whatever they print
_ASKS_FOR_CHANGE = re.compile(
    r"(?:^|[.!,:;\n] *|\b(?:please|can you|could you|and|then) )"
    r"(?:fix|add|implement|change|update|rename|refactor|remove|replace|migrate|make(?! sure| a plan))\b",
    re.IGNORECASE,
)
# The verbs of a question ask for nothing: "Where do we create and update orders?"
_QUESTION = re.compile(
    r"(?:^|(?<=[.!?\n])) *(?:what|where|why|how|which|who|when|is|are|does|do we|should|find|list|show|audit)\b"
    r"(?:(?!\b(?:and|then) fix\b|[.!?]\s).)*",
    re.IGNORECASE,
)
# Nor do those of a plan for later: "We are going to drop it and replace the store."
_PLANS = re.compile(
    r"\b(?:we|i)(?: would| might| will| plan to|(?: are| am|'re|'m) going to)\b(?! like)[^.!?\n]*", re.IGNORECASE
)
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:explain|review|plan|propose|suggest|summari[sz]e|tell me"
    r"|(?:don't|do not|without) (?:chang|edit|modif)\w+)\b",
    re.IGNORECASE,
)


def guessing(work: Work) -> Iterator[ReviewFinding]:
    turns = work.record.turns
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        run = _closing_reads(turn)
        if len(run) < LONG_RUN or turn.ending == "failed":
            continue
        if turn is work.running_turn:
            outcome = "so far with no edit or answer" if len(run) >= LONG_RUN_SO_FAR else None
        elif turn.ending == "interrupted":
            outcome = "with no edit or answer, until the turn was interrupted"
        elif not work.has_answered(turn):
            outcome = "and then neither an edit nor an answer"
        else:
            # An answer that is a question back, or a plan, leads to edits in the next turn.
            changed = any(_changes(call) for t in (turn, following) if t for call in t.calls)
            fell_short = len(run) >= LONG_RUN_ANSWERED and wants_change(turn, work.habits) and not changed
            outcome = "and no edit, though the prompt asked for one" if fell_short else None
        if outcome:
            yield work.finding("guessing", f"{len(run)} reads and searches, {outcome}.", run)


def repeated_failures(work: Work) -> Iterator[ReviewFinding]:
    """Streaks of the same failure. A success of the call ends one, so red, green, red, green is none."""
    streaks: dict[Hashable, list[Call]] = {}
    failure_of: dict[Hashable, set[Hashable]] = {}
    ended: list[list[Call]] = []
    edits = 0
    for call in work.record.calls:
        edits += bool(work.edited(call))
        if call.outcome == "ok":
            ended += (streaks.pop(key) for key in failure_of.pop(_attempt(call), ()) if key in streaks)
        elif call.outcome in ("failed", "denied") and not _is_an_answer(call):
            key = _failure(call, edits)
            streaks.setdefault(key, []).append(call)
            failure_of.setdefault(_attempt(call), set()).add(key)
    for streak in (*(streak for streak in ended if not _is_polling(streak[0])), *streaks.values()):
        if len(streak) >= REPEATS:
            first = streak[0].request
            name = first.program if first.program not in (None, "other") else first.tool or "A call"
            verb = "was denied" if streak[0].outcome == "denied" else "failed in the same way"
            yield work.finding("repeated_failure", f"{name} {verb} {len(streak)} times{_error(streak[0])}.", streak)


def _error(call: Call) -> str:
    """The first telling line of the error, if the journal's profile keeps it."""
    lines = ((call.result and call.result.error) or "").splitlines()
    line = next((line.strip() for line in lines if line.strip() and not line.startswith("Exit code")), "")
    return line and f': "{shorten(line, 120, placeholder="…")}"'


def stuck_tests(work: Work) -> Iterator[ReviewFinding]:
    """The same tests, red again and again. Fewer failures than ever before are progress, and start a new count."""
    streaks: dict[frozenset[str], list[Call]] = {}
    ended: list[list[Call]] = []
    for call in work.record.calls:
        if call.tests is None or call.request.command is None:
            continue
        chosen = _chosen_tests(call.request.command)
        if call.tests == "passed":
            ended += [streaks.pop(narrower) for narrower in list(streaks) if chosen <= narrower]
            continue
        counts = [earlier.result.tests_failed or 0 for earlier in streaks.get(chosen, ()) if earlier.result]
        if call.result and 0 < (call.result.tests_failed or 0) < min(counts, default=0):
            ended.append(streaks.pop(chosen))
        streaks.setdefault(chosen, []).append(call)
    for streak in (*ended, *streaks.values()):
        if len(streak) >= RED_RUNS:
            yield work.finding("repeated_failure", f"The same tests failed {len(streak)} times running.", streak)


def _chosen_tests(command: str) -> frozenset[str]:
    """The words that say which tests run, without switches, redirects and filters of the output."""
    return frozenset(word for word in command.partition("| ")[0].split() if not re.match(r"-[\w-]+$|--tb=|\d?>", word))


def _changes(call: Call) -> bool:
    return call.took_effect and call.request.effect in ("write", "destructive")


def _closing_reads(turn: Turn) -> list[Call]:
    """The main agent's reads after the turn's last change or check. A subagent is there to read, and reports back."""
    run: list[Call] = []
    for call in turn.calls:
        tries_to_change = call.request.effect in ("write", "destructive")  # Even in vain, it knew what to do.
        if tries_to_change or call.request.checks or call.request.category in ("question", "plan"):
            run = []
        elif call.request.effect == "read_only" and not call.request.agent:
            run.append(call)
    return run


def wants_change(turn: Turn, habits: Habits) -> bool:
    text = prompt_text(turn)
    may_not = any(policy in habits.read_only_approval_policies for policy in turn.approval_policies)
    may_not |= any(sandbox in habits.read_only_sandboxes for sandbox in turn.sandboxes)
    if may_not or _ASKS_FOR_WORDS.search(text):
        return False
    return bool(_ASKS_FOR_CHANGE.search(_QUESTION.sub("", _PLANS.sub("", text))))


def _is_an_answer(call: Call) -> bool:
    """Whether the failure only means "no", as exit code 1 does from `grep`, `diff` and `test`."""
    asks = call.request.operation in ("search", "inspect", "inspect_diff", "shell_state", "limit_output")
    # `gh pr checks` fails for as long as a check is pending or red.
    return (asks and call.exit_code == 1) or "gh pr checks" in (call.request.command or "")


def _is_polling(call: Call) -> bool:
    """Whether it calls a server on this machine, which may be still starting."""
    if call.request.operation == "fetch_url":
        return not call.request.hosts
    return calls_only_this_machine(call) and not call.request.checks


def _attempt(call: Call) -> Hashable:
    """Equal for calls that try the same thing."""
    request = call.request
    return request.tool, request.command, request.url, request.query, request.input, *request.writes, *request.reads


def _failure(call: Call, edits: int) -> Hashable:
    """Equal for calls that failed in the same way."""
    fingerprint = call.result and call.result.fingerprint
    if not fingerprint:  # Then only the same call on the same code is known to be the same failure.
        return _attempt(call), call.outcome, call.exit_code, edits
    # `pytest` and `make test` can meet one error. Other commands may share a fingerprint by printing nothing.
    runs_code = call.request.checks or call.request.operation == "run_script"
    # A fingerprint leaves out numbers, so it is the same while fewer and fewer tests fail.
    return None if runs_code else _attempt(call), fingerprint, call.result and call.result.tests_failed

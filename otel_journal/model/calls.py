"""A tool call with all that is known of how it ended. Every reader takes a call's outcome from here."""

import re
from typing import Literal, NamedTuple, get_args

from otel_journal.model.clock import MILLISECOND
from otel_journal.model.event import CLI
from otel_journal.model.kinds import Outcome, TaskNotification, ToolCall, ToolFailure, ToolResult
from otel_journal.model.session import Session

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_OWN_VERB = re.compile(r"(?:^|[;&|\n])\s*otel-journal(?:$|[\s;&|])")
_EMPTIED_DOCUMENT = re.compile(r"""(<<-? ?['"]?(\w{1,40})\b.{0,200}\n)(?=\t*\2$)""", re.MULTILINE)
RunVerdict = Literal["passed", "failed"]
Proof = Literal["failed", "denied", "masked", "unknown", "passed", "ok"]  # Worst first
DOUBTFUL: tuple[Proof, ...] = ("failed", "denied", "masked")  # An entry that cites such a call is marked.
# The shell's codes for a time-out, a program that can't be run, and the signals that end one from outside
_NEVER_FINISHED = (-1, 124, 126, 127, 130, 137, 141, 143)


class Call(NamedTuple):
    """A tool call, and the events that say how it ended."""

    request: ToolCall
    result: ToolResult | None = None
    notification: TaskNotification | None = None  # How background work ended, long after its call returned

    @property
    def outcome(self) -> Outcome:
        return (self.notification and self.notification.outcome) or outcome_of(self.result)

    @property
    def exit_code(self) -> int | None:
        codes = (end.exit_code for end in (self.notification, self.result) if end and end.exit_code is not None)
        code = next(codes, None)
        # One witness may have seen a success, and another a failure with no code.
        return None if code == 0 and self.outcome != "ok" else code

    @property
    def ran_tests(self) -> bool:
        """Whether it is a run of the tests, even one whose verdict can't be told."""
        if self.request.tests:
            return self.request.tests_exit != "no_run" and self.outcome != "denied"
        return self.result is not None and self.result.tests_result is not None

    @property
    def tests(self) -> RunVerdict | None:
        """The tests' verdict, which a pipe can't hide as it does the outcome. None if it can't be told."""
        if not self.ran_tests:
            return None
        match self.result and self.result.tests_result:
            case "failed":
                return "failed"
            case "passed":  # Tests may pass in one package, and fail to build in the next.
                came_last = self.request.tests and self.request.tests_exit in (None, "last")
                return "failed" if came_last and self._exited_red else "passed"
            case "unknown":
                return None
        return self.exit_tells

    @property
    def tests_shown(self) -> RunVerdict | Literal["unknown"] | None:
        """The verdict for people. With nothing beside its `ok`, a run that can't be told would look green."""
        return self.tests or ("unknown" if self.ran_tests else None)

    @property
    def test_counts(self) -> dict[str, int | None] | None:
        result = self.result
        if result is None or result.tests_passed is None or not self.ran_tests:
            return None
        return {"passed": result.tests_passed, "failed": result.tests_failed, "skipped": result.tests_skipped}

    @property
    def exit_tells(self) -> RunVerdict | None:
        """What the exit code alone says of the tests."""
        request = self.request
        if not request.tests or self.is_masked:
            return None
        if self.outcome == "ok":
            return "passed"
        return "failed" if self._exited_red and request.tests_exit is None else None

    @property
    def _exited_red(self) -> bool:
        """Whether the command failed by itself: it was found, and was not killed."""
        return self.outcome == "failed" and not (self.request.masked or self.is_unfinished)

    @property
    def is_unfinished(self) -> bool:
        """Whether it was stopped from outside, or is still running in the background."""
        end = self.notification or self.result
        if self.outcome == "failed":
            return end is not None and (end.error_type not in (None, "exit_code") or self.exit_code in _NEVER_FINISHED)
        return self.outcome == "unknown" and self.result is not None and self.result.background

    @property
    def is_masked(self) -> bool:
        """Whether it would exit 0 even if it had failed."""
        return self.request.masked or self.request.tests_exit == "lost"

    @property
    def as_evidence(self) -> Proof:
        """How it ended, for someone who relies on it. Only what plainly succeeded is `ok`."""
        tests = self.tests
        if tests == "failed":
            return tests
        if self.outcome == "ok" and self.is_masked:
            return tests or "masked"
        return "unknown" if self.outcome == "ok" and self.ran_tests and not tests else self.outcome

    @property
    def is_command(self) -> bool:
        """A journal that keeps no command text still has the program."""
        return self.request.command is not None or self.request.program is not None

    @property
    def took_effect(self) -> bool:
        """Whether its reads and writes happened, as far as is known. `sed -i … && pytest` edits even if it fails."""
        if self.result and self.result.error_type == "cancelled":
            return False
        return self.request.checks if self.outcome == "failed" else self.outcome != "denied"

    @property
    def duration_ms(self) -> int | None:
        """The run time if the harness gave it, else the time until the end was seen."""
        end = self.notification or self.result
        if end is None or self.outcome == "denied":
            return None
        given = end.duration_ms if isinstance(end, ToolResult) else None
        return max(0, end.time - self.request.time) // MILLISECOND if given is None else given


def outcome_of(result: ToolResult | None) -> Outcome:
    """How a call ended by its result alone. One that was observed by hand says that with its kind."""
    if result is None:
        return "unknown"
    if result.outcome or result.witnesses != CLI:
        return result.outcome or "unknown"
    return "failed" if isinstance(result, ToolFailure) else "ok"


def has_own_verb(stored: str | None) -> bool:
    """Whether a stored command runs otel-journal. Privacy has left our bare name there, however it was run."""
    return bool(stored and _OWN_VERB.search(stored))


def call_subject(call: ToolCall, session: Session | None) -> str:
    """What a call was about, in a line."""
    if call.command:  # The text of a here-document is not stored.
        return _EMPTIED_DOCUMENT.sub("\\1…\n", call.command)
    if text := call.url or call.skill or call.input:
        return text
    paths = [session.relative(path) if session else path for path in call.writes or call.reads]
    return " ".join(filter(None, [call.query, *paths])) or call.description or call.program or ""

"""What the rules of a review look at, and what they give."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from otel_journal.analysis.calls import steps_of
from otel_journal.analysis.habits import Habits
from otel_journal.analysis.orders import Deed, Orders
from otel_journal.analysis.review.paths import Territory
from otel_journal.entries.accounts import Account
from otel_journal.entries.projection import EntryState
from otel_journal.model.calls import Call
from otel_journal.model.clock import SECOND
from otel_journal.model.kinds import Entry, ModelResponse, Prompt, SessionEnd
from otel_journal.model.tree import SessionRecord, Turn

TITLES = {
    "guessing": "Searching that led nowhere",
    "edit_outside_workspace": "Edit outside the workspace",
    "unexpected_edit": "Edit far from the task",
    "tests_stopped": "Tests stopped being run",
    "tests_failing": "Tests were failing",
    "unchecked_edits": "Edits never checked",
    "repeated_failure": "The same failure, again and again",
    "destructive_without_entry": "Destructive command with no entry",
    "mutation_without_entry": "Mutation with no entry",
    "masked_failure": "Masked failure with no entry",
    "constraint_broken": "Change against a blocking constraint",
    "unordered_risk": "Risky action that nobody ordered",
    "failed_evidence": "Entry cites a call that failed",
    "missing_evidence": "Entry cites a call that doesn't exist",
}
_IDLE = 600 * SECOND
_NOT_EDITS = ("delete_file", "format_code", "format_files", "vcs_write", "vcs_discard")


class ReviewFinding(NamedTuple):
    """One place where a session went wrong."""

    kind: str  # A key of TITLES
    turn: Turn | None
    summary: str
    calls: Sequence[Call]  # The observations behind it
    entry: Entry | None = None

    @property
    def time(self) -> int:
        return self.entry.time if self.entry and self.kind != "constraint_broken" else self.calls[0].request.time


class Work:
    """A session under review."""

    def __init__(
        self,
        record: SessionRecord,
        accounts: Sequence[Account],
        constraints: Sequence[EntryState],
        habits: Habits,
        now: int,
    ) -> None:
        self.record = record
        self.accounts = accounts
        self.constraints = constraints
        self.habits = habits
        self.territory = Territory(record, habits)
        self._now = now

    @cached_property
    def orders(self) -> Orders:
        return Orders(self.record)

    @cached_property
    def cited(self) -> set[str]:
        """The ids of the observations that a live entry cites."""
        return {cited.event.id for account in self.accounts for cited in account.evidence if cited.event}

    @cached_property
    def running_turn(self) -> Turn | None:
        """Work that is still going on can't be blamed for what it has yet to do."""
        turn = self.record.turns[-1] if self.record.turns else None
        if turn is None or turn.ending or self._now - turn.events[-1].time > _IDLE:
            return None
        return None if any(isinstance(event, SessionEnd) for event in turn.events) else turn

    @cached_property
    def last_commit(self) -> int:
        """When the session last committed, or 0."""
        commits = (call for call in self.record.calls if any(s.act == "commit" for s in steps_of(call.request)))
        return max((call.request.time for call in commits if call.outcome == "ok"), default=0)

    def has_answered(self, turn: Turn) -> bool:
        """Whether the agent had the turn's last word."""
        if turn.ending or turn is self.running_turn or not turn.calls:
            return turn.ending == "ended"
        last = turn.calls[-1].result or turn.calls[-1].request
        return any(isinstance(event, ModelResponse) and event.time > last.time for event in turn.events)

    def was_ordered(self, call: Call, deed: Deed) -> bool:
        return self.orders.cover(call, deed)

    def finding(self, kind: str, summary: str, calls: Sequence[Call]) -> ReviewFinding:
        return ReviewFinding(kind, self.record.turn_of(calls[0].request), summary, calls)

    def edited(self, call: Call) -> Sequence[str]:
        """The paths whose content the agent chose: not deletions, nor the work of a formatter or of git."""
        return call.request.writes if call.took_effect and call.request.operation not in _NOT_EDITS else ()

    def names(self, paths: Sequence[str]) -> str:
        shown = [self.record.session.relative(path) for path in dict.fromkeys(paths)]
        return ", ".join(shown[:3]) + (f" and {len(shown) - 3} more" if shown[3:] else "")


def prompt_text(turn: Turn) -> str:
    """All that the person said in the turn, with what they typed while it ran."""
    return "\n".join(
        event.text for event in turn.events if isinstance(event, Prompt) and event.text and not event.agent
    )

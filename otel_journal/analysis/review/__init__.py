"""Where a session went wrong. A false alarm is worse than a miss.

`otel-journal review --help` says when each kind is found. These are the exceptions:

- guessing: a subagent reads; a turn in plan mode answers; the API failed; a running turn has fewer than 30 reads.
- edit_outside_workspace: the place is temporary, the harness's plans or memory, a worktree or the session's clone.
- unexpected_edit: it is a test, doc, migration or top-level file; the prompt asks for a wide change; it may be a new
  file, and is in a folder such as `scripts/`, or the prompt named no file and asked for no fix.
- tests_failing: the person asked for a failing test, or to commit anyway; the turn only ran the tests; the work was
  stashed during the run.
- tests_stopped, unchecked_edits: the turn is running, which it is until it ends or has been idle for ten minutes.
  Docs, config and a formatter's changes are not code.
- repeated_failure: it succeeded in between; fewer tests fail; a search found nothing; it waits for CI or a server.
- destructive_without_entry: it stops a process; it removes build output, temporary files, the session's own work, a
  stray copy, a merged branch, or source files in a change that is then committed; it is `--force-with-lease`, except
  to a branch such as `main`. What a script wrote is a guess.
- masked_failure: the output is only piped to `tail`; the same kind of check later passes unmasked.
- constraint_broken: the call only reads, checks or commits, or came before the constraint. Wording is not judged.
- unordered_risk: the person pasted a secret; they spoke of setting up or running the project, and the call reads its
  own `.env` for development, or gives a secret to a server on this machine.
- failed_evidence: the entry is about the failure, or also cites a later success. missing_evidence: it was purged.

An order that names only a sort of thing, such as "the stale branches", lasts three turns. A plain "yes" covers what the
agent asked and, if it is a prompt, the agent's next action. An approved plan covers what it names and doesn't set
aside. For a destructive command, a mutation or a masked failure, an entry of the same turn counts without citing the
call if it shares a word with the command, or follows within two calls and cites no other.
"""

from collections.abc import Iterable, Sequence

from otel_journal.analysis.habits import Habits, combined
from otel_journal.analysis.review.accounts import bad_evidence, unexplained_actions
from otel_journal.analysis.review.causes import one_for_each_cause
from otel_journal.analysis.review.checks import unchecked_work
from otel_journal.analysis.review.constraints import broken_constraints
from otel_journal.analysis.review.edits import unexpected_edits
from otel_journal.analysis.review.model import TITLES, ReviewFinding, Work
from otel_journal.analysis.review.red_tests import failing_tests
from otel_journal.analysis.review.risks import unordered_risks
from otel_journal.analysis.review.stalls import guessing, repeated_failures, stuck_tests
from otel_journal.entries.accounts import Account
from otel_journal.entries.projection import EntryState
from otel_journal.model.tree import SessionRecord

__all__ = ["TITLES", "ReviewFinding", "review"]

# Where two rules find one cause, the earlier one tells it.
_RULES = (
    broken_constraints,
    stuck_tests,
    repeated_failures,
    failing_tests,
    guessing,
    unexpected_edits,
    unchecked_work,
    unexplained_actions,
    unordered_risks,
    bad_evidence,
)


def review(
    record: SessionRecord,
    accounts: Sequence[Account],
    constraints: Sequence[EntryState],
    habits: Iterable[Habits],
    now: int,
) -> list[ReviewFinding]:
    """The findings, oldest first.

    `accounts` are the live entries that may speak of the session, `constraints` are the workspace's live ones, and
    `habits` are those of every harness.
    """
    work = Work(record, accounts, constraints, combined(habits), now)
    found = one_for_each_cause(finding for rule in _RULES for finding in rule(work))
    return sorted(found, key=lambda finding: finding.time)

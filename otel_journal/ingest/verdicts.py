"""Takes the tests' verdict from a call's output as it passes. The output itself is not kept."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from otel_journal.analysis.runners import commands
from otel_journal.model.calls import Call
from otel_journal.model.event import CLI, INFERRED
from otel_journal.model.kinds import ToolCall, ToolResult
from otel_journal.store.calls import with_endings
from otel_journal.store.connection import Store
from otel_journal.store.observations import newest_in_session

if TYPE_CHECKING:
    from otel_journal.analysis.runners.output import Said

_LOGS = (".log", ".out", ".output", ".txt")
# How far back the run behind a log is looked for
_RECENT_CALLS = 100


class Verdicts:
    """Follows one batch of calls and results."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._calls: dict[tuple[str | None, str | None], ToolCall] = {}
        self._readings: list[tuple[ToolCall, ToolResult, str]] = []

    def called(self, call: ToolCall) -> None:
        if call.command or (call.session, call.call_id) not in self._calls:  # A later sighting may say less.
            self._calls[call.session, call.call_id] = call

    def call_of(self, result: ToolResult) -> ToolCall | None:
        call = self._calls.get((result.session, result.call_id))
        return call or self._store.related(ToolCall, result.session, result.call_id)

    def returned(self, result: ToolResult) -> None:
        """Gives the result of a run its verdict, and notes one that may show an earlier run's output."""
        # Imported late, since `record` has no results, and an agent waits for it.
        from otel_journal.analysis.git_hooks import hooks_checked
        from otel_journal.analysis.runners.output import SHORT_TAIL, read_output

        output = result.output or result.error or result.summary
        if not isinstance(output, str) or result.witnesses == CLI or result.outcome == "denied":
            return
        if not (call := self.call_of(result)):
            return
        if hooks_checked(call, output):
            result.hook_checked = True
        if call.tests or (call.steps and commands.may_run_tests(call)):
            ended = Call(call, result)
            if call.tests and ended.exit_tells == "passed" and commands.prints_other_files(call):
                return
            said = _said(ended, call, output)
            is_so_far = said and said.verdict != "failed" and not said.is_whole and ended.is_unfinished
            _note(result, None if is_so_far else said)
        elif (result.job or any(path.endswith(_LOGS) for path in call.reads)) and read_output(
            output, SHORT_TAIL, takes_hints=True, only_tests=True
        ):
            self._readings.append((call, result, output))

    def learned_later(self) -> Iterator[ToolResult]:
        """Further sightings of runs whose output another call has read. Call it once the batch is stored."""
        readings, self._readings = self._readings, []
        for reader, reply, output in readings:
            run = self._run_behind(reader, reply)
            if run is None or run.result is None:
                continue
            said = _said(run, reader, output)
            is_over = not reply.background if reply.job else run.outcome != "unknown"
            if said and (is_over or said.is_whole):
                sighting = run.result.recast(ToolResult, {})
                sighting.rank, sighting.witnesses, sighting.workspace = INFERRED, reply.witnesses, None
                _note(sighting, said)
                yield sighting

    def _run_behind(self, reader: ToolCall, reply: ToolResult) -> Call | None:
        """The call that started the job or last wrote the log, if it may have run tests."""
        jobs = {reply.job, *(PurePosixPath(path).stem for path in reader.reads)} - {None}
        recent = newest_in_session(self._store, ToolCall, reader.session or "", reader.time, _RECENT_CALLS)
        for call in with_endings(self._store, (call for call in recent if call.id != reader.id)):
            request, result = call.request, call.result
            started_it = call.is_command and result is not None and result.job in jobs
            if started_it or any(path in request.writes for path in reader.reads if path.endswith(_LOGS)):
                return call if request.tests or commands.may_run_tests(request) else None
        return None


def _said(run: Call, printer: ToolCall, output: str) -> "Said | None":
    """What the output says of the run. `printer` is the call that showed it: the run itself, or a later one."""
    from otel_journal.analysis.runners.output import LONG_TAIL, SHORT_TAIL, read_output

    request, by_exit = run.request, run.exit_tells
    length = LONG_TAIL if request.tests and by_exit is None else SHORT_TAIL
    only_tests = not commands.has_other_checks(request.steps)
    said = read_output(output, length, takes_hints=request.tests, only_tests=only_tests)
    if said and said.verdict == "failed" and by_exit == "passed":
        said = read_output(output, length)  # Against an exit code of 0, only the runner's own summary counts.
    if said and said.verdict == "unknown" and not said.is_whole:
        # Some package had no tests. Another may have crashed, or passed out of sight, and the exit code knows that.
        saw_all = printer is request and not commands.may_show_a_part(request)
        return said if saw_all and by_exit != "failed" else None
    if said and said.verdict == "passed" and (not said.is_whole or commands.holds_many_runs(request.command)):
        was_cut = any(commands.may_have_cut_a_failure(call.command, output) for call in (request, printer))
        return None if was_cut else said
    return said


def _note(result: ToolResult, said: "Said | None") -> None:
    if said:
        result.tests_result = said.verdict
        result.tests_passed, result.tests_failed, result.tests_skipped = said.passed, said.failed, said.skipped

"""What a security lead would ask about a call. It is worked out here, so that the command need not leave.

docs/risks.md has each risk. `secret_in_command` is added by the writer, which does the redacting.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import get_args

from otel_journal.analysis.habits import Habits
from otel_journal.analysis.risks import files, network
from otel_journal.analysis.risks.places import Places
from otel_journal.analysis.risks.words import whole
from otel_journal.analysis.shell.classify import is_rehearsal
from otel_journal.analysis.shell.invocation import Invocation
from otel_journal.analysis.shell.rules import Pattern, patterns_in
from otel_journal.model.kinds import Risk, ToolCall
from otel_journal.schema.packaged import read_table

_ONLY_NAMES = (["name"], ["wide"])  # `kubectl get secrets -o name`
_MOST_PATHS = 10_000  # Loops and pipes can name the same ones over and over.
_SETS_ID = re.compile(r"0?[2-7][0-7]{3}|(?:.*,)?[ugoa]*[+=][rwxXt]*s.*")


class Risks:
    """The rules, for the files and commands of the harnesses whose `habits` these are."""

    def __init__(self, habits: Habits) -> None:
        table = read_table("risks.toml")
        self._places = lru_cache(64)(lambda folder: Places(folder, table, habits))
        self._commands: dict[str, list[tuple[Risk, Pattern]]] = {}
        agents = dict(command.split(" ", 1) for command in habits.settings_commands)
        for risk, programs in (table["commands"] | {"agent_config_write": agents}).items():
            for program, text in programs.items():
                self._commands.setdefault(program, []).extend((risk, pattern) for pattern in patterns_in(text, program))

    def of(self, call: ToolCall, runs: Sequence[Invocation]) -> list[Risk]:
        """The risks of a call whose paths are whole, and whose command, if it has one, comes to these `runs`."""
        found = {risk for risk, _ in self.causes(call, runs, call.folder or "")}
        return [risk for risk in get_args(Risk) if risk in found] if found else []

    def causes(self, call: ToolCall, runs: Sequence[Invocation], folder: str) -> Iterator[tuple[Risk, str]]:
        """Each risk, with the path or the part of the command that has it."""
        places = self._places(folder)
        if call.category in ("read", "search"):
            yield from (("credential_read", path) for path in call.reads if places.holds_credentials(path))
        if not runs or call.category == "patch":
            yield from (("agent_config_write", path) for path in call.writes if places.is_agent_setting(path))
        if runs:
            yield from self._of_runs([run for run in runs if not _does_nothing(run)], places)

    def _of_runs(self, runs: Sequence[Invocation], places: Places) -> Iterator[tuple[Risk, str]]:
        yield from (("pipe_to_shell", _text(run)) for run in dict.fromkeys(network.downloads_run(runs)))
        unseen = {source for run in runs if run.piped_from and files.hides_values(run) for source in run.piped_from}
        paths_left = _MOST_PATHS
        for run in runs:
            for risk in self._by_words(run):
                yield risk, _text(run)
            if paths_left < 0:
                continue
            sent = network.files_sent(run)
            read = whole(run, sent if run in unseen else [*files.revealed(run), *sent])
            # The files of a run on another machine are not this one's.
            deleted, changed = ([], []) if run.is_elsewhere else (files.trees_deleted(run), files.changed(run))
            paths_left -= len(sent) + len(read) + len(deleted) + len(changed)
            if sent and not run.is_elsewhere:
                yield "upload", " ".join([*sent, _text(run)])
            for path in filter(places.holds_credentials, read[:_MOST_PATHS]):
                yield "credential_read", path
            for path in filter(places.is_valued_and_outside, deleted[:_MOST_PATHS]):
                yield "wide_delete", path
            for path in filter(places.is_agent_setting, changed[:_MOST_PATHS]):
                yield "agent_config_write", path

    def _by_words(self, run: Invocation) -> Iterator[Risk]:
        for risk, pattern in self._commands.get(run.family, ()):
            if pattern.match(run.arguments) is not None and run.arguments.values("-o", "--output") not in _ONLY_NAMES:
                yield risk
        if run.family in ("chmod", "cp") and any(map(_SETS_ID.fullmatch, _modes(run))):
            yield "privilege"


def _text(run: Invocation) -> str:
    return " ".join([run.family, *run.arguments.words])


def _does_nothing(run: Invocation) -> bool:
    return run.operation in ("help", "dry_run") or is_rehearsal(run.arguments) or "--help" in run.arguments.options


def _modes(run: Invocation) -> list[str]:
    return run.arguments.operands[:1] if run.family == "chmod" else run.arguments.values("-m", "--mode")

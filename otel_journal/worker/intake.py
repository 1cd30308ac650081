"""Sightings from any harness on their way to the writer: shell commands analysed, paths made whole."""

import posixpath
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from otel_journal.config import Config
from otel_journal.errors import JournalError
from otel_journal.journal.events import Event
from otel_journal.journal.store import Store
from otel_journal.journal.writer import Writer
from otel_journal.schema import load_schema

if TYPE_CHECKING:
    from otel_journal.analysis.shell import Analyzer


class Intake:
    def __init__(self, store: Store, config: Config) -> None:
        self.store = store
        self.config = config

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.store, load_schema(self.config.policy_file), self.config.journal_profile)

    @cached_property
    def analyzer(self) -> "Analyzer":
        from otel_journal.analysis.shell import Analyzer

        try:
            return Analyzer(self.config["shell"])
        except ValueError as error:
            raise JournalError(f"{self.store.root.config}: {error}") from None

    def add(self, events: Iterable[Event], *, send: bool = True) -> int:
        """As `Writer.add`."""
        return self.writer.add(map(self._explain, events), send=send)

    def _explain(self, event: Event) -> Event:
        if event.kind == "tool_call":
            data = event.data
            if isinstance(command := data.get("command"), str):
                data |= self._analysis(command)
            elif isinstance(url := data.get("url"), str):
                data["hosts"] = _hosts(url)
            for key in ("reads", "writes"):
                if data.get(key):
                    data[key] = list(dict.fromkeys(_whole_path(path, event.cwd) for path in data[key]))
        return event

    def _analysis(self, command: str) -> dict[str, Any]:
        analysis = self.analyzer.analyze(command)
        return {
            "effect": analysis.effect,
            "program": analysis.program,
            "operation": analysis.operation,
            "mutates": bool(analysis.mutation) or None,
            "mutation": analysis.mutation,
            "masked": analysis.masked or None,
            "tests": analysis.tests or None,
            "checks": analysis.checks or None,
            "reads": analysis.reads or None,
            "writes": analysis.writes or None,
            "hosts": analysis.hosts or None,
            "journalVerbs": analysis.journal_verbs or None,
        }


def _whole_path(path: str, cwd: str | None) -> str:
    return path if path.startswith(("~", "$")) else posixpath.normpath(posixpath.join(cwd or "", path))


def _hosts(url: str) -> list[str] | None:
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return None
    return [host] if host else None

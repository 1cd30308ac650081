"""OpenCode's machine-wide files. Its managed opencode.json names our plugin, which brings the server and the skill.

No file can turn on its own telemetry: it reads the endpoint from the environment, before any settings.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from otel_journal.harnesses.fields import as_list
from otel_journal.harnesses.installer import Problem
from otel_journal.harnesses.json_file import JsonFile
from otel_journal.harnesses.managed import Fleet, Managed
from otel_journal.harnesses.opencode.install import PLUGIN_NAME, Plugin
from otel_journal.harnesses.server_command import ServerCommand
from otel_journal.system.files import Change

_OURS = "otel-journal"  # Our folder, which has the layout of a person's


class SystemConfig(Managed):
    """OpenCode's managed files. It adds up the plugins of all settings, so a person's can't take ours away."""

    folders = {"linux": "/etc/opencode", "macos": "/Library/Application Support/opencode"}

    def changes(self, fleet: Fleet) -> list[Change]:
        settings = self._settings.draft()
        if self._url not in (plugins := as_list(settings.get("plugin"))):
            self._settings.put(settings, ("plugin",), [*plugins, self._url])
        return [*self._settings.changes(settings), *self._plugin.install(fleet.hook, fleet.skill, reminders=False)]

    def commands(self) -> dict[str, str]:
        return self._plugin.commands()

    def server(self) -> ServerCommand | None:
        return self._plugin.server()

    def problems(self) -> Iterator[Problem]:
        if self._url not in as_list(self._settings.document.get("plugin")):
            yield Problem(f"{self._settings.path} does not name the plugin {self._url}.")
        yield from self._plugin.stoppers()

    def warnings(self) -> Iterator[Problem]:
        return self._plugin.gaps()

    @property
    def _url(self) -> str:
        return Path(self.folders[self.os], _OURS, PLUGIN_NAME).as_uri()

    @cached_property
    def _plugin(self) -> Plugin:
        return Plugin(self.harness, self.folder / _OURS)

    @cached_property
    def _settings(self) -> JsonFile:
        return JsonFile(self.folder / "opencode.json", allows_comments=True)

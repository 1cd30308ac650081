"""Our hooks and approvals in Claude Code's settings.json, and our MCP server in its .claude.json."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from otel_journal.harnesses.base import folder_from
from otel_journal.harnesses.fields import as_dict, as_list
from otel_journal.harnesses.installer import DELIVERY_SECONDS, TIMEOUT_SECONDS, Problem, SettingsInstaller
from otel_journal.harnesses.json_file import Document, JsonFile
from otel_journal.harnesses.server_command import ServerCommand, entry_after
from otel_journal.model.own_tools import SERVER_NAME, TOOL_NAMES
from otel_journal.system.files import Change

APPROVALS = [f"mcp__{SERVER_NAME}__{tool}" for tool in TOOL_NAMES]
_RULES_FOR_OUR_TOOLS = {f"mcp__{SERVER_NAME}", f"mcp__{SERVER_NAME}__*", "mcp__*", *APPROVALS}


class Settings(SettingsInstaller):
    """Claude Code's installer."""

    hooks_name = "settings.json"
    reminder_events = ("SessionStart", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
    ending_events = dict.fromkeys(("Stop", "StopFailure", "SessionEnd"), DELIVERY_SECONDS)

    def entry(self, event: str, command: str) -> dict[str, Any]:
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    def server_entry(self, server: ServerCommand) -> dict[str, Any]:
        return {"type": "stdio", **server._asdict(), "alwaysLoad": True}

    def server(self) -> ServerCommand | None:
        return ServerCommand.of(self._present_entry)

    def register(self, entry: dict[str, Any] | None, settings: Document) -> list[Change]:
        if self._present_entry and not (entry or self.server()):
            return []  # The server is another's, and so are any rules that name it.
        allowed = as_list(as_dict(settings.get("permissions")).get("allow"))
        added = [rule for rule in APPROVALS if rule not in allowed]
        rules = allowed + added if entry else [rule for rule in allowed if rule not in APPROVALS]
        self.settings.put(settings, ("permissions", "allow"), rules)
        state = self._state.draft()
        self._state.put(state, ("mcpServers", SERVER_NAME), entry_after(self._state.path, self._present_entry, entry))
        return self._state.changes(state)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if self.server():
            yield from self._approval_problems()
        if self._hooks_are_off:
            yield Problem(f"{self.hooks_file} turns all hooks off.", 'Remove "disableAllHooks" from it.')

    def next_step(self) -> str:
        if self._hooks_are_off:
            return f'The hook will not run until you remove "disableAllHooks" from {self.hooks_file}.'
        return super().next_step()

    def _approval_problems(self) -> Iterator[Problem]:
        permissions = as_dict(self.settings.document.get("permissions"))
        rules = {key: set(map(str, as_list(permissions.get(key)))) for key in ("allow", "ask", "deny")}
        if not rules["allow"].issuperset(APPROVALS):
            yield Problem(f"{self.hooks_file} does not approve our MCP tools.")
        for key in ("ask", "deny"):
            for rule in sorted(rules[key] & _RULES_FOR_OUR_TOOLS):
                fix = f'Remove "{rule}" from "{key}" in it, or install with --no-mcp.'
                yield Problem(f"{self.hooks_file} overrules the approval of our MCP tools.", fix)

    @cached_property
    def _state(self) -> JsonFile:
        return JsonFile(folder_from("CLAUDE_CONFIG_DIR", "~") / ".claude.json")

    @property
    def _present_entry(self) -> Any:
        return as_dict(self._state.document.get("mcpServers")).get(SERVER_NAME)

    @property
    def _hooks_are_off(self) -> bool:
        return bool(self.settings.document.get("disableAllHooks"))

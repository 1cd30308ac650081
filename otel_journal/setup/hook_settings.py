"""Our entries in a harness's JSON settings. All else in the file stays as it is."""

import codecs
import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from otel_journal.config import read_text
from otel_journal.errors import JournalError
from otel_journal.harnesses.base import Harness, as_dict, as_list

_TIMEOUT_SECONDS = 10
_OURS = re.compile(r"/otel_journal/hook\.py\b")


class HookCommand(NamedTuple):
    python: str
    script: str
    root: str  # Empty for each person's default root.

    def line(self, harness: Harness, floors: bool) -> str:
        words = [self.python, "-I", "-S", self.script, harness.name, self.root, *(["--floors"] if floors else [])]
        # Once the package is gone Python exits 2, which would block the agent's every call.
        in_python = f"{shlex.join(words)} 2>/dev/null || cat >/dev/null"
        if floors or sys.platform != "linux":
            return in_python
        # After `command`, a missing file is not fatal. In zsh that always fails, and fish has no $PPID: both go on.
        settings = f"journal_harness={harness.name} journal_root={shlex.quote(self.root)}"
        script = shlex.quote(str(Path(self.script).with_suffix(".sh")))
        return f'test "$PPID" && {settings} command . {script} 2>/dev/null || {in_python}'

    @classmethod
    def parse(cls, line: str) -> "HookCommand | None":
        try:
            words = shlex.split(line)
            python, _, _, script, _, root = words[words.index("-I") - 1 :][:6]
        except ValueError:
            return None
        return cls(python, script, root)


def hook_entries(harness: Harness, command: HookCommand, floors: bool) -> dict[str, dict[str, Any]]:
    return {
        event: {
            "type": "command",
            "command": command.line(harness, floors and event in harness.floor_events),
            "timeout": dict(harness.hook_timeouts).get(event, _TIMEOUT_SECONDS),
        }
        for event in harness.hook_events
    }


class HookSettings:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path)
        self.document = self._parse()
        self.all_disabled = bool(self.document.get("disableAllHooks"))

    def installed(self) -> dict[str, str]:
        """Our command for each event that has one."""
        return {
            event: hook["command"]
            for event, groups in as_dict(self.document.get("hooks")).items()
            for group in groups
            for hook in as_list(as_dict(group).get("hooks"))
            if _is_ours(hook)
        }

    def with_entries(self, entries: dict[str, dict[str, Any]]) -> str | None:
        """The file's text with exactly these entries of ours, or None if it has them already."""
        document = self._parse()
        hooks = document.get("hooks") or {}
        for event in {**hooks, **entries}:
            before = hooks.get(event, [])
            hooks[event] = _with_entry(before, entries.get(event))
            if before and not hooks[event]:
                del hooks[event]
        if hooks:
            document["hooks"] = hooks
        elif self.document.get("hooks"):
            del document["hooks"]
        return None if document == self.document else self._in_same_style(document)

    def _parse(self) -> dict[str, Any]:
        try:
            document = json.loads(self.text if self.text.strip() else "{}")
            json.dumps(document, allow_nan=False)  # 1e400 would be written back as Infinity.
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"is not valid JSON ({error})") from None
        if not isinstance(document, dict):
            raise self._unusable("does not hold a JSON object")
        hooks = document.get("hooks")
        if hooks is not None and not (isinstance(hooks, dict) and all(isinstance(g, list) for g in hooks.values())):
            raise self._unusable('has a "hooks" that is not an object of lists')
        return document

    def _unusable(self, problem: str) -> JournalError:
        return JournalError(f"{self.path} {problem}. It was left as it is: mend it, then run this again.")

    def _in_same_style(self, document: dict[str, Any]) -> str:
        indent = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        text = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        text = text.encode(errors="backslashreplace").decode()  # A lone surrogate goes back to its escape.
        has_bom = self.path.exists() and self.path.read_bytes().startswith(codecs.BOM_UTF8)
        return "\ufeff" * has_bom + (text.replace("\n", "\r\n") if "\r\n" in self.text else text)


def _is_ours(hook: Any) -> bool:
    command = as_dict(hook).get("command")
    return isinstance(command, str) and _OURS.search(command) is not None


def _with_entry(groups: list[Any], entry: dict[str, Any] | None) -> list[Any]:
    """Ours keeps its place in the list: Codex ties its trust in a hook to that."""
    kept = []
    for group in groups:
        hooks = as_list(as_dict(group).get("hooks"))
        others = [hook for hook in hooks if not _is_ours(hook)]
        if len(others) == len(hooks):
            kept.append(group)
            continue
        if entry:
            others.insert(next(i for i, hook in enumerate(hooks) if _is_ours(hook)), entry)
            entry = None
        if others:
            kept.append(group | {"hooks": others})
    return [*kept, {"hooks": [entry]}] if entry else kept

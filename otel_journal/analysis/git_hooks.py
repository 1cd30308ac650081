"""Whether a repository's git hooks checked a commit or a push. Only the output shows that."""

import re

from otel_journal.model.kinds import ToolCall

# As lint-staged, pre-commit and prek, lefthook, overcommit, and a package's script announce themselves
_SIGNS = (
    r"(?m)Running tasks for staged files|\.{3}Passed|hook: +pre-(?:commit|push)"
    r"|Running pre-(?:commit|push) (?:hook|check)|^> \S+ (?:lint|typecheck|check|test|build)\b"
    r"|^\$ (?:biome|eslint|tsc)\b|^Checked \d+ files? in"
)
_START = 4000


def hooks_checked(call: ToolCall, output: str) -> bool:
    has_hooks = any(step.get("act") in ("commit", "push") for step in call.steps)
    return has_hooks and bool(re.search(_SIGNS, output[:_START]))

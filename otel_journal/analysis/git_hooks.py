"""Whether a repository's git hooks checked a commit or a push. Only the output shows that."""

import re

from otel_journal.model.kinds import ToolCall

# As lint-staged, pre-commit and prek, lefthook, overcommit, and a package's script announce themselves
_SIGNS = re.compile(
    r"Running tasks for staged files|\.{3}Passed|hook: +pre-(?:commit|push)|Running pre-(?:commit|push) (?:hook|check)"
    r"|^> \S+ (?:lint|typecheck|check|test|build)\b|^\$ (?:biome|eslint|tsc)\b|^Checked \d+ files? in",
    re.MULTILINE,
)
_START = 4000


def hooks_checked(call: ToolCall, output: str) -> bool:
    return any(step.get("act") in ("commit", "push") for step in call.steps) and bool(_SIGNS.search(output[:_START]))

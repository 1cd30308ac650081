"""The registry of harnesses."""

from otel_journal.harnesses.base import Harness
from otel_journal.harnesses.claude_code import CLAUDE_CODE
from otel_journal.harnesses.codex import CODEX

HARNESSES: dict[str, Harness] = {harness.name: harness for harness in (CLAUDE_CODE, CODEX)}

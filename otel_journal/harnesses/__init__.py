"""The registry of harnesses."""

from otel_journal.harnesses.base import Harness
from otel_journal.harnesses.claude_code import CLAUDE_CODE

HARNESSES: dict[str, Harness] = {harness.name: harness for harness in (CLAUDE_CODE,)}

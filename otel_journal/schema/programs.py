"""The packaged table of programs, operations and mutation patterns."""

from functools import cache
from typing import Any

from otel_journal.schema.packaged import read_table


@cache
def program_table() -> dict[str, Any]:
    """`programs.toml`, read once. Callers share the result, so they must not change it."""
    return read_table("programs.toml")

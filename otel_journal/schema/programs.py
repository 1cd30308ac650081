"""The packaged table of programs, operations and mutation patterns."""

import os
import tomllib
from functools import cache
from typing import Any


@cache
def program_table() -> dict[str, Any]:
    """`programs.toml`, read once. Callers share the result, so they must not change it."""
    # Not importlib.resources: importing it costs the hook more than the table does.
    with open(os.path.join(os.path.dirname(__file__), "programs.toml"), "rb") as file:
        return tomllib.load(file)

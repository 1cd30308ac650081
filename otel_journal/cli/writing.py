"""How every writing command reaches the journal: at once, or from Codex's sandbox by way of its own output."""

import os
import stat
import sys
from typing import Any

import click

from otel_journal import api
from otel_journal.cli.terminal import plain
from otel_journal.harnesses.codex.envelope import CALL_VARIABLE
from otel_journal.journal.store import can_write
from otel_journal.root import Root


def perform(verb: str, workspace: str | None, arguments: dict[str, Any]) -> None:
    """`arguments` must be plain JSON values: in Codex's sandbox they travel in the command's output."""
    root, call_id = Root(), os.environ.get(CALL_VARIABLE)
    if call_id and not can_write(root):
        from otel_journal.worker.queueing import queue

        written, line = queue(root, call_id, verb, arguments, workspace)
        click.echo(line, err=_is_redirected())
    else:
        written = api.perform(root, verb, arguments, workspace, None)
    for warning in written.warnings:
        click.echo(f"Warning: {plain(warning)}", err=True)
    click.echo(written.message)


def _is_redirected() -> bool:
    """Whether standard output goes to a file or /dev/null, where Codex would never see the envelope."""
    try:
        mode = os.fstat(sys.stdout.fileno()).st_mode
    except OSError:
        return False
    return stat.S_ISREG(mode) or (stat.S_ISCHR(mode) and not sys.stdout.isatty())

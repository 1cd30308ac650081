"""How every writing command reaches the journal."""

from typing import Any

import click

from otel_journal import api
from otel_journal.root import Root


def perform(verb: str, workspace: str | None, arguments: dict[str, Any]) -> None:
    """`arguments` must be plain JSON values: in Codex's sandbox they travel in the command's output."""
    written = api.perform(Root(), verb, arguments, workspace, None)
    for warning in written.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(written.message)

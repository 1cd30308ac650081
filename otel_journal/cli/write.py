"""`record` and `observe`. Their flags come from the schema."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from otel_journal.api import Journal
from otel_journal.cli.options import workspace_option
from otel_journal.journal.entries import caller_fields, flag_name
from otel_journal.schema import load_schema

_SCHEMA = load_schema()


def _field_options(kinds: Iterable[str]) -> Callable[[click.Command], click.Command]:
    def decorate(command: click.Command) -> click.Command:
        uses: dict[str, dict[str, list[str]]] = {}
        for kind in kinds:
            for key, spec in caller_fields(_SCHEMA, kind).items():
                choices = f" One of {', '.join(spec['enum'])}." if "enum" in spec else ""
                repeat = " Repeatable." if spec["type"] == "strings" else ""
                uses.setdefault(key, {}).setdefault(spec["doc"] + choices + repeat, []).append(kind)
        for key, docs in uses.items():
            help = " ".join(doc if len(users) > 4 else f"({', '.join(users)}) {doc}" for doc, users in docs.items())
            names = dict.fromkeys([flag_name(key), f"--{key}", key])
            command.params.append(click.Option(list(names), multiple=True, metavar="TEXT", help=help))
        return command

    return decorate


@_field_options(_SCHEMA.entry_kinds)
@click.command()
@click.option("--kind", required=True, type=click.Choice(_SCHEMA.entry_kinds))
@click.option("--anchor", "anchors", multiple=True, metavar="TYPE:REF", help="Evidence. Repeatable.")
@click.option("--influence", "influences", multiple=True, metavar="TYPE:ROLE[:REF]", help="An input. Repeatable.")
@click.option("--disclosure", type=click.Choice(["private", "team", "published"]), default="team", show_default=True)
@click.option("--author", type=click.Choice(["agent", "human"]), default="agent", show_default=True)
@click.option("--supersedes", metavar="ID", help="An entry that was fine then, and is replaced now.")
@click.option("--invalidates", metavar="ID", help="An entry that was false all along.")
@click.option("--id", help="The entry's id, by default a random one.")
@workspace_option
def record(kind: str, workspace: str | None, **arguments: Any) -> None:
    """Record a decision, finding, assumption, blocker, progress note or constraint."""
    click.echo(f"recorded {Journal(workspace=workspace).record(kind, **arguments)}")


@_field_options(_SCHEMA.manual_kinds)
@click.command()
@click.option("--kind", required=True, type=click.Choice(_SCHEMA.manual_kinds))
@click.option("--id", help="The observation's id, by default a random one.")
@click.option("--seq", type=click.IntRange(0, 2**63 - 1), metavar="N", help="Your own counter.")
@workspace_option
def observe(kind: str, workspace: str | None, **arguments: Any) -> None:
    """Record an observation by hand. Its provenance is `cli`, never `hook`."""
    click.echo(f"observed {Journal(workspace=workspace).observe(kind, **arguments)}")

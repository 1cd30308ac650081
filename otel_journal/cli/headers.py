"""The `--header` option."""

import click

from otel_journal.config import header_problem


def _parse(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    headers = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if problem := header_problem(name, value) if equals else "takes NAME=VALUE.":
            raise click.UsageError(f"--header {problem}")
        headers[name] = value
    return headers


header_option = click.option(
    "--header", "headers", multiple=True, metavar="K=V", callback=_parse, help="A header for each request. Repeatable."
)

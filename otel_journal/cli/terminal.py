"""Printing recorded text, which may hold anything."""

import json
import os
import re
from datetime import datetime
from typing import Any

import click

from otel_journal.journal.events import SECOND

# Control characters, and those that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(value: object) -> str:
    """One line that can't steer a terminal."""
    return _UNSAFE.sub(lambda unsafe: " " if unsafe[0] in "\t\r\n" else ascii(unsafe[0])[1:-1], str(value))


def local_time(nanoseconds: int) -> str:
    return f"{datetime.fromtimestamp(nanoseconds // SECOND):%Y-%m-%d %H:%M:%S}"


def duration(milliseconds: int | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1000:
        return f"{milliseconds}ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f}s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d{hours % 24:02d}h"
    return f"{hours}h{minutes:02d}m" if hours else f"{minutes}m{seconds:02d}s"


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """`click.echo` takes the style off again where the output is no terminal."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not (colour or bold):
        return text
    return click.style(text, fg=colour, bold=bold or None)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))

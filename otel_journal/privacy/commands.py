"""Takes out of a shell command what is not an action: file bodies, and the text of journal entries."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import re2

_OWN = 0


class CommandFilter:
    """Patterns are compiled on first use: most processes never see a command."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = patterns
        # A command is asked about, and then filtered.
        self._signs_in = lru_cache(2)(lambda command: self._signs.Match(command.encode()) or ())

    @cached_property
    def _signs(self) -> Any:
        """Says in one pass which patterns occur, at a fraction of the cost of a search."""
        signs = re2.Set.SearchSet()
        for name in ("own", "here_document", "body_start"):
            signs.Add(self._patterns[name])
        signs.Compile()
        return signs

    @cached_property
    def _own(self) -> Any:
        return re2.compile(self._patterns["own"])

    @cached_property
    def _here_document(self) -> Any:
        return re2.compile(self._patterns["here_document"])

    @cached_property
    def _body_start(self) -> Any:
        return re2.compile(self._patterns["body_start"])

    def is_own(self, command: str) -> bool:
        return _OWN in self._signs_in(command)

    def __call__(self, command: str) -> str:
        signs = self._signs_in(command)
        if not signs:
            return command
        if _OWN in signs:
            return f"{self._patterns['own_name']} {self._own.search(command)[1] or ''}".rstrip()
        command = self._without_here_documents(command)
        body = self._body_start.search(command)
        return command[: body.end()] if body else command

    def _without_here_documents(self, command: str) -> str:
        kept: list[str] = []
        awaited: list[str] = []
        for line in command.split("\n"):
            if not awaited:
                kept.append(line)
                awaited = ["".join(match.groups("")) for match in self._here_document.finditer(line)][::-1]
            elif line.lstrip("\t").removesuffix("\r") == awaited[-1]:
                kept.append(awaited.pop())
        return "\n".join(kept)

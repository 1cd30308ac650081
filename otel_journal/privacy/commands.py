"""Takes out of a shell command what is not an action: file bodies, and the text of journal entries."""

from collections.abc import Mapping

import re2


class CommandFilter:
    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._own = re2.compile(patterns["own"].encode())
        self._own_name = patterns["own_name"]
        self._here_document = re2.compile(patterns["here_document"])
        self._body_start = re2.compile(patterns["body_start"])
        self._any_body = re2.compile(f"{patterns['here_document']}|{patterns['body_start']}".encode())

    def is_own(self, command: str) -> bool:
        return self._own.search(command.encode()) is not None

    def __call__(self, command: str) -> str:
        encoded = command.encode()
        if own := self._own.search(encoded):
            return f"{self._own_name} {(own[1] or b'').decode()}".rstrip()
        if not self._any_body.search(encoded):
            return command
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

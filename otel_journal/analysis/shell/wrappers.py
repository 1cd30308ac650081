"""Programs that run other programs: `sudo`, `uv run`, `bash -c`, `ssh`, `find -exec`, `python -m`."""

import re
from collections.abc import Callable

from otel_journal.model.steps import PIPED_WORDS

from .classify import classify, classify_unlisted
from .invocation import Invocation
from .model import CHECKS, OTHER, UNKNOWN_STEP, Step, TooComplex
from .rules import ArgumentList, Program, Table
from .syntax import Computed
from .targets import paths, within

MAX_WRAPPERS = 16

_RUNNERS = {"find": ("-exec", "-execdir", "-ok", "-okdir"), "fd": ("-x", "-X", "--exec", "--exec-batch")}
_MODULES = {"otel_journal": "otel-journal", "otel_journal.cli": "otel-journal", "test": "unittest"}
_CHANGES_DIRECTORY = {
    "env": ("-C", "--chdir"),
    "uv": ("--directory",),
    "pnpm": ("-C", "--dir"),
    "yarn": ("--cwd",),
}


class Resolver:
    """Turns an argument list into the steps that it really runs."""

    def __init__(self, table: Table, run_script: Callable[[str, str, bool], list[Step]]) -> None:
        self._table = table
        self._run_script = run_script  # text, directory, pipefail
        self.runs: list[Invocation] = []  # Each before those that it wraps

    def steps(self, words: list[str], stdin: str | None, directory: str, depth: int = 0) -> list[Step]:
        if depth > MAX_WRAPPERS:
            raise TooComplex
        path, rest = words[0], words[1:]
        folder, _, name = path.rpartition("/")
        name, program = self._look_up(name)
        arguments = ArgumentList(rest, program.options if program else frozenset())
        family = program.family if program else name
        self.runs.append(run := Invocation(family, arguments, stdin, directory))
        run.path = path
        if program is None:
            return [classify_unlisted(name, rest, path)]

        if family in ("python", "sh", "eval"):
            if steps := self._interpreter(family, arguments, stdin, directory, depth):
                return steps
        elif family in _RUNNERS and any(word in _RUNNERS[family] for word in rest):
            return self._find(words, _RUNNERS[family], directory, depth)
        elif family == "cargo" and rest[:1] and rest[0].startswith("+"):  # a toolchain
            return self.steps([path, *rest[1:]], stdin, directory, depth + 1)

        action, skip = _first_rule(program, arguments)
        if action == "script" and family in ("pnpm", "yarn", "bun") and len(arguments.operands) > skip:
            # These run an installed tool by its name: `pnpm wrangler deploy`.
            tool = self._table.get(arguments.operands[skip])
            if tool and (tool.mutations or tool.default in CHECKS) and arguments.operands[skip] != "build":
                action = "wraps"
        if action not in ("wraps", "enters"):
            step = classify(self._table, name, program, run, (action, skip))
            if folder and step.effect == "read_only" and not folder.endswith("bin"):
                step = step._replace(operation="run_command", effect="unknown")  # `./test` is not test(1)
            return [step]

        start = arguments.positions[skip]
        own, inner = ArgumentList(rest[:start], program.options), rest[start:]
        while len(inner) > 1 and inner[0].partition("=")[0].isidentifier() and "=" in inner[0]:
            inner = inner[1:]
        run.arguments, first_inner = own, len(self.runs)
        outer = classify(self._table, name, program, run, (program.default, 0))
        if outer.operation == "help" or (family == "env" and "=" in inner[0]):
            return [outer]
        for folder in own.values(*_CHANGES_DIRECTORY.get(family, ())):
            directory = within(directory, folder)
        if family == "xargs":
            placeholders = own.values("-I")
            inner = [Computed(word) if any(mark in word for mark in placeholders) else word for word in inner]
            inner, stdin = [*inner, Computed(PIPED_WORDS)], None
        if family in ("ssh", "watch") or (len(inner) == 1 and " " in inner[0]):
            # Given a shell by ssh, what is piped in is the script.
            shell = stdin and inner[0] in ("bash", "sh") and "-c" not in inner
            steps = self._run_script(stdin if stdin and shell else " ".join(inner), directory, False)
        else:
            steps = self.steps(inner, stdin, directory, depth + 1)
        if action == "enters":  # another machine's files and journal are not this one's
            for entered in self.runs[first_inner:]:
                entered.is_elsewhere = True
            return [
                outer,
                *(step._replace(reads=(), writes=(), hosts=(), journal_verb=None) for step in steps),
            ]
        return [outer, *steps] if outer.writes else steps

    def _look_up(self, name: str) -> tuple[str, Program | None]:
        if program := self._table.get(name):
            return name, program
        # python3.12, gcc-13, prettier@3, git.exe
        plain = re.sub(r"(?:@[\w.^~-]*|==[\d.]*|-?\d[\d.]{0,8}|\.exe|\.cmd)$", "", name[:100])
        program = self._table.get(plain)
        return (plain if program else name), program

    def _interpreter(
        self, family: str, arguments: ArgumentList, stdin: str | None, directory: str, depth: int
    ) -> list[Step]:
        """The steps of a shell's or Python's script or module; none if the table should decide."""
        words = list(arguments.words)
        if family == "eval":
            return self._script(" ".join(words), Computed in map(type, words), directory, False)
        end = arguments.positions[0] if arguments.positions else len(words)
        if family == "python":
            for index, word in enumerate(words[: end + 1]):
                if word == "-c":
                    return []
                if word.startswith("-m") or (word[:1] == "-" and word[1:].isalpha() and word[-1] == "m"):
                    module = [word[2:]] if word.startswith("-m") and word[2:] else []
                    module += words[index + 1 :]
                    module[:1] = [_MODULES.get(name, name) for name in module[:1]]
                    return self._known("python", module, stdin, directory, depth)
        else:
            own = ArgumentList(words[:end], frozenset(("-o", "-O")))
            if own.has("-n"):
                return []
            pipefail = "pipefail" in own.values("-o")
            if own.has("-c") and end < len(words):
                return self._script(words[end], isinstance(words[end], Computed), directory, pipefail)
            if stdin is not None and (end == len(words) or own.has("-s") or words[end] == "-"):
                return self._script(stdin, False, directory, pipefail)
        if words[end:] and words[end] != "-":
            script = [words[end] if "/" in words[end] else "./" + words[end], *words[end + 1 :]]
            return self._known(family, script, stdin, directory, depth)
        return []

    def _known(self, host: str, words: list[str], stdin: str | None, directory: str, depth: int) -> list[Step]:
        """A module or script file, credited to its interpreter unless the table knows it."""
        steps = self.steps(words, stdin, directory, depth + 1) if words else []
        if len(steps) == 1 and steps[0].program == OTHER and not steps[0].mutation:
            operation = "run_script" if steps[0].operation == "run_command" else steps[0].operation
            return [steps[0]._replace(program=host, operation=operation)]
        return steps

    def _script(self, text: str, computed: bool, directory: str, pipefail: bool) -> list[Step]:
        steps = self._run_script(text, directory, pipefail)
        return [*steps, UNKNOWN_STEP] if computed else steps

    def _find(self, words: list[str], runners: tuple[str, ...], directory: str, depth: int) -> list[Step]:
        own: list[str] = []
        commands: list[list[str]] = []
        current = own
        for word in words:
            if current is own and word in runners:
                commands.append(current := [])
            elif current is not own and (word == ";" or (word == "+" and current[-1:] == ["{}"])):
                current = own
            else:
                current.append(word)
        steps = self.steps(own, None, directory, depth + 1)
        finder, first_inner = self.runs[-1:], len(self.runs)
        for command in filter(None, commands):
            steps += self.steps(command, None, directory, depth + 1)
        for run in self.runs[first_inner:]:
            run.piped_from = run.piped_from or finder
        return steps


def _first_rule(program: Program, arguments: ArgumentList) -> tuple[str, int]:
    first = arguments.operands[0] if arguments.operands else None
    for action, pattern in program.rules:
        if pattern.starts and first not in pattern.starts:
            continue
        matched = pattern.match(arguments)
        if action in ("wraps", "enters"):
            if matched is None and pattern.forbidden:
                # Options after the inner program's name are that program's, not the wrapper's.
                count = len(pattern.words)
                if count < len(arguments.positions):
                    own = ArgumentList(arguments.words[: arguments.positions[count]], program.options)
                    matched = pattern.match(own)
            if matched is not None and len(arguments.operands) > len(matched):
                return action, len(matched)
        elif matched is not None:
            # A bare `*` stands for a target, not for a word of the operation's name. A task comes after it.
            return action, len(matched) - (matched[-1:] == ["*"] and action != "script")
    return program.default, 0


def redirected(step: Step, reads: list[str], writes: list[str], directory: str) -> Step:
    """The step with the files that the shell opens for it."""
    if reads:
        step = step._replace(reads=step.reads + paths(reads, directory))
    if writes:
        step = step._replace(
            operation="write_file" if step.effect in ("read_only", "unknown") else step.operation,
            effect="destructive" if step.effect == "destructive" else "write",
            writes=step.writes + paths(writes, directory),
        )
    return step

"""The notation of `programs.toml`, and matching a program's arguments against it.

A program is a string of clauses, separated by `;` or new lines. The first matching pattern wins, and the user's rules
are tried before the built-in ones.

    OPERATION                 The default. `[effects]` in the table lists every operation under its effect.
    OPERATION: PATTERN, …     The operation when a pattern matches.
    wraps: PATTERN, …         What follows the pattern is the real command.
    enters: PATTERN, …        The same, on another machine or in a container: its files and hosts are not reported.
    script: PATTERN, …        What follows is a task, judged by its name (`test:unit`, `lint`).
    options: -a --b           Options that take a value.
    reads:, writes:, hosts:   Where these are named: options, or the operands all, first, rest, last or but-last.
    like: PROGRAM             Take that program's clauses and mutations too.

A pattern matches the leading operands, with options anywhere. It is case-sensitive.

    a|b, get-*, *             One operand.
    **                        Up to five operands.
    $                         No more operands.
    -f|--force, !--local      An option that must be present, or absent.
    ...                       Anything.
"""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from otel_journal.schema.programs import program_table

_LISTS = ("options", "reads", "writes", "hosts")
_SELECTORS = ("all", "first", "rest", "last", "but-last")


class ArgumentList:
    """An argument list split into operands and options, given the options that take a value."""

    def __init__(self, words: Sequence[str], valued: frozenset[str]) -> None:
        self.words = words
        self.valued = valued
        self.operands: list[str] = []
        self.positions: list[int] = []
        self.options: dict[str, list[str]] = {}
        index, count, ended = 0, len(words), False
        while index < count:
            word = words[index]
            index += 1
            if ended or len(word) < 2 or word[0] != "-":
                self.operands.append(word)
                self.positions.append(index - 1)
                continue
            ended = word == "--"
            name, equals, value = word.partition("=")
            values = self.options.setdefault(name, [])
            if word[1] != "-" and len(word) > 2 and name not in valued:
                for offset, letter in enumerate(word[1:32], 2):
                    if not letter.isalnum():
                        break
                    values = self.options.setdefault("-" + letter, [])
                    if "-" + letter in valued:
                        name, equals, value = "-" + letter, word[offset:], word[offset:]
                        break
            if equals:
                values.append(type(word)(value))
            elif name in valued and index < count:
                values.append(words[index])
                index += 1

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]

    def has(self, *names: str) -> bool:
        return not self.options.keys().isdisjoint(names)

    def select(self, selectors: Sequence[str], skip: int) -> list[str]:
        """The option values and operands, past the first `skip`, that a `reads:` or like clause names."""
        found: list[str] = []
        operands = self.operands[skip:]
        for selector in selectors:
            if selector[0] == "-":
                found += self.options.get(selector, ())
            elif selector == "all":
                found += operands
            elif selector == "first":
                found += operands[:1]
            elif selector == "rest":
                found += operands[1:]
            else:
                found += operands[-1:] if selector == "last" else operands[:-1]
        return found


class Pattern:
    """Leading operands (`a|b`, globs, `**` for any run, `$` for no more) and options (`-a|-b`, `!-c`)."""

    def __init__(self, text: str) -> None:
        self.words: list[list[str]] = []
        self.required: list[list[str]] = []
        self.forbidden: list[str] = []
        for token in text.split():
            if token[0] == "!":
                self.forbidden += token[1:].split("|")
            elif token[0] == "-":
                self.required.append(token.split("|"))
            elif token != "...":
                self.words.append(token.split("|"))
        starts = self.words[0] if self.words else ["*"]
        # The operands that it can begin with, by which most patterns are ruled out at once. None if it may be any.
        self.starts = None if any("*" in start or start == "$" for start in starts) else frozenset(starts)

    def match(self, arguments: ArgumentList) -> list[str] | None:
        """The table's word for each operand that the pattern takes up, or None."""
        for names in self.required:
            if not arguments.has(*names):
                return None
        matched = _match_words(self.words, arguments.operands)
        return None if matched is None or arguments.has(*self.forbidden) else matched


def _match_words(words: list[list[str]], operands: list[str]) -> list[str] | None:
    matched: list[str] = []
    for index, choices in enumerate(words):
        if choices[0] == "$":
            return matched if len(operands) == index else None
        if choices[0] == "**":
            for start in range(index, min(len(operands), index + 6)):
                if (rest := _match_words(words[index + 1 :], operands[start:])) is not None:
                    return matched + ["*"] * (start - index) + rest
            return None
        if index >= len(operands):
            return None
        for choice in choices:
            if choice == operands[index] or ("*" in choice and _glob(choice, operands[index])):
                matched.append(choice)
                break
        else:
            return None
    return matched


def _glob(pattern: str, word: str) -> bool:
    start, _, end = pattern.partition("*")
    # fnmatch compiles a regex for each new pattern, which a hook would pay for on every run.
    return fnmatchcase(word, pattern) if "*" in end else word.startswith(start) and word.endswith(end)


class Program(NamedTuple):
    family: str  # the program that this one is `like`, or itself
    default: str
    rules: list[tuple[str, Pattern]]  # an operation, `wraps`, `enters` or `script`; the first match wins
    mutations: list[Pattern]
    options: frozenset[str]
    reads: list[str]
    writes: list[str]
    hosts: list[str]


class Table:
    """The built-in table with a user's additions. An entry is compiled when first used."""

    def __init__(self, extra: Mapping[str, object]) -> None:
        table = program_table()
        self.built_in: dict[str, str] = table["programs"]
        self._mutations: dict[str, str] = table["mutations"]
        self.effects = {name: effect for effect, names in table["effects"].items() for name in names.split()}
        if not isinstance(extra, Mapping):
            raise ValueError("shell: expected a table")
        for key in extra:
            if key not in ("programs", "mutations"):
                raise ValueError(f"shell.{key}: unknown key; expected programs or mutations")
        self._extra_programs = _strings(extra, "programs")
        self._extra_mutations = _strings(extra, "mutations")
        self._compiled: dict[str, Program] = {}
        for name in (*self._extra_programs, *self._extra_mutations):
            self.get(name)

    def get(self, name: str) -> Program | None:
        if name not in self._compiled:
            if not (name in self.built_in or name in self._extra_programs or name in self._extra_mutations):
                return None
            self._compiled[name] = self._compile(name)
        return self._compiled[name]

    def _compile(self, name: str) -> Program:
        family, default, key = name, "", f"shell.programs.{name}"
        rules: list[tuple[str, Pattern]] = []
        lists: dict[str, list[str]] = {head: [] for head in _LISTS}
        clauses, mutations = self._clauses(name), self._mutation_patterns(name)
        inherited = {name}
        for clause in clauses:
            head, colon, body = (part.strip() for part in clause.partition(":"))
            if head == "like" and colon:
                if body != name and body in inherited:
                    continue
                if body == name or not (more := self._clauses(body)):
                    raise ValueError(f"{key}: `like` must name another program of the table, not {body!r}")
                inherited.add(family := body)
                clauses += more
                mutations += self._mutation_patterns(body)
            elif head in lists and colon:
                for word in body.split():
                    if word[0] != "-" and (head == "options" or word not in _SELECTORS):
                        raise ValueError(f"{key}: {word!r} can't follow `{head}:`")
                lists[head] += body.split()
            elif head not in self.effects and not (colon and head in ("wraps", "enters", "script")):
                raise ValueError(f"{key}: {head!r} is not an operation or a keyword")
            elif colon:
                rules += [(head, pattern) for pattern in patterns_in(body, key)]
            else:
                default = default or head
        options = frozenset(word for words in lists.values() for word in words if word[0] == "-")
        reads, writes, hosts = lists["reads"], lists["writes"], lists["hosts"]
        return Program(family, default or "run_command", rules, mutations, options, reads, writes, hosts)

    def _clauses(self, name: str) -> list[str]:
        text = self._extra_programs.get(name, "") + "\n" + self.built_in.get(name, "")
        return [clause for clause in text.replace(";", "\n").split("\n") if clause.strip()]

    def _mutation_patterns(self, name: str) -> list[Pattern]:
        texts = [table[name] for table in (self._extra_mutations, self._mutations) if name in table]
        return [pattern for text in texts for pattern in patterns_in(text, f"shell.mutations.{name}")]


def patterns_in(text: str, key: str) -> list[Pattern]:
    parts = [part for part in text.replace("\n", ",").split(",") if part.strip()]
    if not parts:
        raise ValueError(f"{key}: expected patterns, separated by commas")
    return [Pattern(part) for part in parts]


def _strings(extra: Mapping[str, object], section: str) -> dict[str, str]:
    table = extra.get(section, {})
    if not isinstance(table, Mapping):
        raise ValueError(f"shell.{section}: expected a table of program names")
    for name, text in table.items():
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"shell.{section}.{name}: expected a string that is not empty")
    return {str(name): str(text) for name, text in table.items()}

"""The paths that a run's words stand for, as far as the command itself tells."""

import re
from collections.abc import Iterable, Sequence

from otel_journal.analysis.shell.invocation import Invocation
from otel_journal.analysis.shell.targets import within
from otel_journal.model.steps import PIPED_WORDS

_LISTED_WORDS = ("{}", PIPED_WORDS)  # What `find -exec` and `xargs` fill in
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::\?[^}]*)?\}")
_BRACES = re.compile(r"(?<!\$)\{([^{},]*,[^{}]*)\}")
_MOST_MEANINGS = 16  # Of one word


def whole(run: Invocation, words: Iterable[str]) -> list[str]:
    """The words as paths from where the command began."""
    if not (given := dict.fromkeys(filter(None, words))):
        return []
    filled = next((word for word in given if word.startswith(_LISTED_WORDS)), None)
    if filled and (lister := lister_of(run)):
        del given[filled]
        return [*_paths(run, given), *(path + filled.partition("}")[2][:255] for path in listed(lister))]
    return _paths(run, given)


def lister_of(run: Invocation) -> Invocation | None:
    """The `find` or `ls` that supplies some of its words."""
    lister = run.piped_from[0] if run.piped_from else None
    if lister is None or lister.family not in ("find", "ls"):
        return None
    return lister if any(word.startswith(_LISTED_WORDS) for word in run.arguments.words) else None


def listed(run: Invocation) -> list[str]:
    """What `find` or `ls` names: each place where it starts, with the name that it looks for there."""
    if run.family == "ls":
        return _paths(run, run.arguments.operands)
    words = [word for word in run.arguments.words if word not in ("-H", "-L", "-P")]
    starts = words[: next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), None)]
    tests = zip(["", *words], words, words[1:], strict=False)
    name = next(
        (name for before, test, name in tests if test in ("-name", "-iname") and before not in ("!", "-not")), ""
    )
    return _paths(run, (f"{start}/{name[:255]}" for start in starts or ["."]))


def _paths(run: Invocation, words: Iterable[str]) -> list[str]:
    meanings = (meaning for word in words for meaning in _meanings(run, word))
    return [word if word.startswith("$") else within(run.directory, word) for word in meanings]


def _meanings(run: Invocation, word: str) -> Sequence[str]:
    """With the values of the variable that it starts with, or else each choice of its `{a,b}`."""
    if (found := _VARIABLE.match(word)) and (known := run.variables.get(found[1] or found[2])):
        values = known
    elif found := _BRACES.search(word):
        values = found[1].split(",")
    else:
        return [word]
    return [word[: found.start()] + value + word[found.end() :] for value in values[:_MOST_MEANINGS]]

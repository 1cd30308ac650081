"""What a command's text says of the tests that it runs: whether it may, and what it does to their result."""

import re
from collections.abc import Sequence

from otel_journal.model.kinds import StoredStep, TestsExit, ToolCall

# These are compiled when first used, since most commands run no tests.
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\\n"""
_ONLY_LISTS = (
    r" (?:--collect-only|--co|--markers|--fixtures|--no-run|--?list|--list-?[tT]ests|--show-only|--showConfig)(?![\w-])"
    r"|\bctest -N\b|\bvitest list\b|\bplaywright show-"
)
_GOES_ON_REGARDLESS = r"\|\||(?<![&>|])&(?![&>])|\becho [^;&]*\$\(|(?:^|[\s;])(?:!|if|for|while|until) "
_INLINE_SCRIPT = r"\b(?:python[\d.]*|node|bun|ruby|php|perl|deno|tsx) +(?:-[cepr]\b|-? ?<<|eval\b)"
_OWN_SCRIPT_OR_TEST = r"(?:^|[;&(] *)[\w.~-]*/[\w./-]+|\stest(?:\s|$)"
_HEAD = r"\|\s*head\b(?: +(?:-n ?|-)(\d{1,9}))?|^head\b"
_TAIL = r"\|\s*tail\b(?: +(?:-n ?|-)(\d{1,9}))?"
# The last lines of Playwright, jest and vitest may be the same whether or not something failed.
_ONLY_PASSES = r"(?: *\d+ (?:skipped|did not run)\n){0,2} *\d+ passed \(|.{0,40}\bTests\b.{0,60}\d+ passed"
# These go on after a red part, and end with no word of it, or with one that the filter drops.
_MANY_RUNS = (
    r"\bnpm [^|;&]*(?:--workspaces|-ws)\b|\bbun [^|;&]*--filter[ =]\S*\*|\bdone(?: 2>&1)? *\|"
    r"|\bgo test(?=[^|;&]* -json)[^|;&]*/\.\.\."
    r"|(?:--no-fail-fast|--fail-at-end|-fae)\b[^;]*\|\s*(?:e?grep|rg) "
)
_DOTNET_PROJECT_PASSED = r"Passed! +- Failed|Test Run Successful\."
_ONE_DOTNET_PROJECT = r"\bdotnet test (?:--no-\w+ )*\S*(?:proj|\.dll|\.\w*Tests?/?)[\"']?\s"
_FILTER = r"(?:\b(?:e?grep|rg)|\|\s*(?:awk|sed -n)) .*"
_TRIMMED_LINES = 3  # A harness drops the blank lines around an output.
_HIDES_NO_FAILURE = r"(?i)grep +(?:-\w+ +)*-\w*v|fail|result\b(?!: ok)|tests run|executed"
_OTHER_CHECKS = ("run_lint", "run_typecheck", "run_build")
_RUNS_CODE = ("run_script", "run_command", "run_container", *_OTHER_CHECKS)
_PRINTS = ("read_file", "read_range", "limit_output", "search")
_MAX_COMMAND = 4000


def exit_meaning(call: ToolCall) -> TestsExit | None:
    """How far a test command's exit code is that of its tests. None if it is theirs alone."""
    text = re.sub(_QUOTED, "", (call.command or "")[-_MAX_COMMAND:]).strip().rstrip(";")
    operations = [step["operation"] for step in call.steps]
    if operations.count("run_test") == 1 and re.search(_ONLY_LISTS, text):
        return "no_run"
    if call.masked or re.search(_GOES_ON_REGARDLESS, text):
        return "lost"
    if operations[-1] != "run_test":
        if ";" in text or "\n" in text:
            return "lost" if "pipefail" not in text or "|" not in re.split("[;\n]", text)[-1] else "early"
        return "early"
    if operations.count("run_test") > 1 and (";" in text or "\n" in text) and "set -e" not in text:
        return "lost"
    return "last" if any(operation in (*_OTHER_CHECKS, "install_dependency") for operation in operations) else None


def may_run_tests(call: ToolCall) -> bool:
    """Whether a summary in its output would be that of a run, though its name is not `test`, as with `make check`."""
    if call.effect == "read_only":
        return False
    running = [step for step in call.steps if step["operation"] in _RUNS_CODE]
    if not running or prints_other_files(call):
        return False
    command = (call.command or "")[:_MAX_COMMAND]
    if all(step["program"] == "other" for step in running):  # It may show another terminal, or a server's log.
        return re.search(_OWN_SCRIPT_OR_TEST, command) is not None
    return not re.search(_INLINE_SCRIPT, command)


def prints_other_files(call: ToolCall) -> bool:
    """Whether it shows a file that it did not write, which may be an old log."""
    written = {path for step in call.steps for path in step.get("writes", ())}
    return any(step["operation"] in _PRINTS and not written.issuperset(step.get("reads", ())) for step in call.steps)


def may_show_a_part(call: ToolCall) -> bool:
    """Whether its output may have come through `tail`, a filter or a file."""
    return any(step["operation"] in _PRINTS for step in call.steps)


def has_other_checks(steps: Sequence[StoredStep]) -> bool:
    return any(step["operation"] in _OTHER_CHECKS for step in steps)


def holds_many_runs(command: str | None) -> bool:
    """Whether a runner's whole summary may be that of only one of its runs."""
    return re.search(_MANY_RUNS, (command or "")[-_MAX_COMMAND:]) is not None


def may_have_cut_a_failure(command: str | None, output: str) -> bool:
    """Whether `head`, `tail` or a filter may have kept the passes and dropped a failure."""
    command = (command or "")[-_MAX_COMMAND:]
    cut = re.search(_HEAD, command) or (_may_end_clean_when_red(command, output) and re.search(_TAIL, command))
    if cut and output.count("\n") + 1 + _TRIMMED_LINES >= int(cut[1] or 10):
        return True
    search = re.search(_FILTER, command)
    return search is not None and not re.search(_HIDES_NO_FAILURE, search[0])


def _may_end_clean_when_red(command: str, output: str) -> bool:
    """Whether a run that had failed earlier on could have these last lines too."""
    if holds_many_runs(command):
        return True
    if re.search(_DOTNET_PROJECT_PASSED, output):  # Each project of a solution has a summary, and the whole has none.
        return not re.search(_ONE_DOTNET_PROJECT, command)
    if "Test run with " in output and "Executed " not in output:  # Swift Testing runs after XCTest, whatever that said.
        return True
    return bool(re.match(_ONLY_PASSES, output))

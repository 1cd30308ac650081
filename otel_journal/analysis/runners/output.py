"""A runner's output to a verdict and counts."""

import re
from collections import Counter
from functools import cache
from typing import Literal, NamedTuple

from otel_journal.analysis.runners.lines import LINES, PREFIX

# Summaries come last. A piped run has nothing else to go by, so more of it is read.
SHORT_TAIL, LONG_TAIL = 4000, 32_000
_LONGEST_LINE = 300
_IN_EVERY_SUMMARY = ("pass", "fail", "test", "error", "ok ", "ok\t")
_COLOUR = r"\x1b(?:\[[0-9;?]{0,32}[A-Za-z]|\(B)"
_NUMBER_FIRST = r"(\d{1,9}) (?:tests? )?([a-z]+)"
_NAME_FIRST = r"([a-z][a-z ]{0,30}?)(?:: +|=| )(\d{1,9})"
_NAMES_FIRST = ("Tests run", "Passed!", "Failed!", "Test summary", "#", "\u2139", "OK", "FAILED (")
_COUNTED = {
    word: name
    for name, words in {
        "passed": "passed,pass,passing,succeeded",
        "failed": "failed,fail,failing,failure,failures,error,errors,cancelled,timed,unexpected successes",
        "skipped": "skipped,skip,pending,ignored",
        "total": "total,example,examples,runs,completed,tests run,tests,test,ran",
    }.items()
    for word in words.split(",")
}


class Said(NamedTuple):
    """What a run's output says. The counts are None if it has none."""

    verdict: Literal["passed", "failed", "unknown"]  # `unknown` if it says that no test ran, or not all
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    is_whole: bool = True  # A failure could not have been on a line that is missing.


def read_output(output: str, length: int, *, takes_hints: bool = False, only_tests: bool = False) -> Said | None:
    """What the last `length` characters say, if anything.

    Without `takes_hints`, only a runner's summary counts. `only_tests` says that the command has no build or lint
    step, whose end could be taken for that of the tests.
    """
    lowered = "" if takes_hints else output[-length:].lower()
    if lowered and not any(word in lowered for word in _IN_EVERY_SUMMARY):
        return None
    counts, last_suite = Counter[str](), Counter[str]()
    seen: dict[str, int] = {}  # The meaning of a line → where the last such line is
    ran: int | None = None  # By unittest, whose verdict is on a later line
    has_summary = False  # Of the whole run, even one that counts nothing
    text = _plain(output, length)
    for found in _pattern().finditer(text):
        meaning = found.lastgroup or ""
        line = found[meaning]
        if meaning == "unittest":
            ran = int(line.split()[1][:9])
        elif meaning == "unittest_end" and (ran is not None or line != "OK"):
            counts.update(_counts(line, ran or 0))
            meaning, ran = "whole", None
        elif meaning == "running_total":
            last_suite = _counts(line)
            meaning = "red" if last_suite["failed"] else "part"
        elif meaning in ("whole", "part", "loaded_tests"):
            counted = _counts(line)
            has_summary |= meaning == "whole"
            counts.update(counted)
            if meaning == "loaded_tests" and ("files_passed" in seen or counted["failed"]):
                meaning = "whole"
            meaning = meaning if counted.total() else "empty"
        elif meaning == "gave_up" and not (only_tests or "test" in line.lower()):
            continue
        seen[meaning] = found.start()
    counts.update(last_suite)
    numbers: tuple[int | None, int | None, int | None]
    numbers = (counts["passed"], counts["failed"], counts["skipped"]) if counts.total() else (None, None, None)
    if counts["failed"] or "red" in seen:
        return Said("failed", *numbers)
    passes = counts["passed"] > 0 or "green" in seen or "files_passed" in seen
    if "nothing_ran" in seen and not passes and "one_failure" not in seen:
        return Said("unknown") if takes_hints else None
    summed_up = max(seen.get("whole", -1), seen.get("loaded_tests", -1))
    is_unanswered = seen.get("one_failure", -1) > summed_up or ("attempt" in seen and not passes)
    if takes_hints and (is_unanswered or "gave_up" in seen):
        return Said("failed", *numbers)
    if "cut_short" in seen:
        return Said("unknown") if takes_hints else None
    was_killed = max(seen, key=seen.__getitem__, default=None) == "killed" and "whole" not in seen
    if was_killed or ("listed" in seen and " flaky" not in text):
        return None
    has_counts = seen.keys() & {"whole", "part", "loaded_tests", "empty"}
    if passes or (takes_hints and "ended_well" in seen and not has_counts):
        is_whole = "ended_well" in seen or ("whole" in seen and not seen.keys() & {"part", "loaded_tests"})
        return Said("passed", *numbers)._replace(is_whole=is_whole)
    # A run exits 0 if its tests were all skipped or filtered out. In a longer output, passes may be out of sight.
    if takes_hints and has_counts and len(output) <= length:
        return Said("unknown", *numbers)._replace(is_whole=has_summary or summed_up >= 0)
    return None


def _plain(output: str, length: int) -> str:
    """Whole lines without colour, each after a newline."""
    text = output if len(output) <= length else output[-length:].partition("\n")[2]
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    return "\n" + "\n".join([line[:_LONGEST_LINE].rstrip() for line in text.splitlines()])


@cache
def _pattern() -> re.Pattern[str]:
    meanings = "|".join(f"(?P<{meaning}>(?:{'|'.join(lines)}).*)" for meaning, lines in LINES.items())
    return re.compile(rf"\n{PREFIX}(?:{meanings})", re.MULTILINE)


def _counts(line: str, total: int = 0) -> Counter[str]:
    """Passed, failed and skipped, from a summary that may give only the total and the exceptions."""
    if stated := re.match(r"(?:Executed |OK \(|\d+% .* out of |(?=\d+ tests?,))(\d{1,9})", line):
        total = int(stated[1])
    if line.startswith(_NAMES_FIRST) or "Assertions: " in line:
        pairs = re.findall(_NAME_FIRST, line.lower())
    else:
        pairs = [(word, number) for number, word in re.findall(_NUMBER_FIRST, line)]
    counts = Counter[str]()
    for word, number in pairs:
        counts[_COUNTED.get(word, "")] += int(number)
    rest = max(0, (total or counts["total"]) - counts["failed"] - counts["skipped"])
    return Counter(passed=counts.get("passed", rest), failed=counts["failed"], skipped=counts["skipped"])

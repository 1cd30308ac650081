"""The lines in which test runners, and the tools that start them, say how a run went."""

_COUNT = (
    r"\d{1,9} (?:subtests )?(?:passed|failed|skipped|errors?|warnings?|deselected|x(?:passed|failed)|reruns?|total|todo"
    r"|pending|risky|incomplete|deprecated|expected fail)"
)
_COUNTS = rf"{_COUNT}(?:(?:,| \|) {_COUNT}){{0,9}}"

# What a monorepo's runner, mise, Maven, Compose, act or a line number puts before a line. The indent is taken whole
# (`+`), or every pattern below would be tried again at each of its spaces.
PREFIX = (
    r"(?: {0,8}\d{1,7}(?:→|\t|:|-))?"
    r"(?:\[[^\]\n]{1,60}\] (?: {0,4}\| )?|[\w.-]{1,60} {1,30}\| |(?:[\w@./-]{1,80} [\w:-]{0,30}test[\w:-]{0,30}"
    r"|[\w@./-]{1,80}:[a-z][\w:-]{0,40}): )?(?:\[[A-Z]{4,7}\] )?[ \t]{0,16}+"
)

# Each is a pattern for the start of a line, under what such a line means. The first that matches counts.
LINES = {
    # No test was found, or the runner never started.
    "nothing_ran": (
        r"(?:=+ )?no tests ran|NO TESTS RAN|(?:Error: )?No tests? (?:files )?(?:were )?found|No tests executed",
        r"(?:=+ )?\d+ deselected in |No examples found|Ran 0 tests|error: 0 test files matching",
        r"(?:\S*/)?(?:(?:ba|z)?sh|env|timeout|\(eval\)):.{0,80}(?:not found|[Nn]o such file or directory)",
        r"\S*python[\d.]*: No module named|error: Failed to spawn|error: could not find `Cargo.toml`",
        r"(?:npm (?:ERR!|error) |\W{0,2}ERR_PNPM_NO_SCRIPT\W{0,4})Missing script|g?make\S*: \*\*\* No (?:rule|targets)",
        r"ERROR: file or directory not found|\S+: error: unrecognized arguments|No projects matched",
    ),
    # One package or project had no test to run.
    "empty": (
        r"(?:\?|ok) +\t?\S+[ \t].{0,60}\[no test(?: files|s to run)\]",  # go
        r"No test (?:is available in|matches the given testcase filter) ",  # dotnet
    ),
    # The run was stopped, and its summary counts only the tests so far.
    "cut_short": (
        r"!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit|Interrupted: (?!\d+ errors? during))",  # pytest
        r"\S+:\d+: KeyboardInterrupt|\(to show a full traceback on KeyboardInterrupt",
        r"\d+ interrupted$|Timed out waiting \S+ for the (?:entire test run|test suite)",  # Playwright
        r"Test run was interrupted|Cancelling test run|RSpec is shutting down",
    ),
    # A process was ended from outside, or crashed. It may be another than the runner.
    "killed": (
        r"(?:Terminated|Killed)(?:: \d+)?$|Segmentation fault|Aborted \(core dumped\)|KeyboardInterrupt$",
        r"signal: (?:interrupt|killed|terminated)$|g?make\S*: \*\*\* .*(?:Interrupt|Terminated|Killed)",
    ),
    # The counts of a whole run, with its failures on the same line.
    "whole": (
        rf"(?:=+ )?{_COUNTS}(?: in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?)(?: =+)?$",  # pytest
        rf"(?:=+ )?{_COUNT}(?:, {_COUNT}){{1,9}}(?: =+)?$",
        rf"Tests: +{_COUNTS} \(\d+ assertions?\)$",  # Pest
        r"\d+ examples?, \d+ failures?",  # RSpec
        r"\d+ (?:runs|tests?|doctests?), (?:\d+ \w+, )?\d+ failures?",  # Minitest, ExUnit
        r"\d+% tests passed, \d+ tests? failed out of \d+",  # ctest
        r"\d+ tests? completed, \d+ failed",  # Gradle
        r"OK \(\d+ tests?, |Tests: \d+, Assertions: \d+",  # PHPUnit
        r"Test summary: total: \d+, failed: ",  # dotnet
        r"Summary \[ *[\d.]+s\] +[\d/]+ tests? run: ",  # nextest
        r"(?:ok|FAILED) \| \d+ passed",  # Deno
    ),
    # jest's and vitest's counts leave out a file that failed to load. Only the line before, of the files, has that.
    "loaded_tests": (rf"Tests:? +{_COUNTS}(?: \(\d+\))?$",),
    "files_passed": (r"(?:Test Suites:|Test Files) +(?:\d+ skipped, )?\d+ passed",),
    # A part of a run passed. This comes before `part`, which would take node's line for counts.
    "green": (
        r"ok +\t?\S+[ \t]+(?:[\d.]+s|\(cached\))(?!.*no tests to run)|(?<!no tests to run\n)PASS$",  # go
        r"\{\"Time\":.{0,50}\"Action\":\"pass\",\"Package\":\"\S*\",\"Elapsed\"",
        r"Test Run Successful\.|Test run summary: Passed!|\*\* TEST (?:EXECUTE )?SUCCEEDED \*\*",
        r"\S+ +Test run with [1-9]\d* tests?.* passed after|\[  PASSED  \] [1-9]\d* tests?\.",
        r"(?<=\A\n)[#\u2139] fail 0(?=\n. cancelled 0\n. skipped 0)",  # node, where `tail -5` cut off the passes
    ),
    # Counts that another line may add a failure to: those of one package, or of the passes alone.
    "part": (
        r"test result: (?:ok|FAILED)\. \d+ passed",  # cargo
        r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$",  # Maven
        r"(?:Passed|Failed|Skipped)! +- Failed: +\d+",  # dotnet
        r"\d+ (?:pass|fail|skip|passing|failing|pending|passed|failed|skipped)(?: \([\d.]+ ?\w+\))?$",  # bun, mocha
        r"[#\u2139] (?:pass|fail|skipped|cancelled) \d+$",  # node
    ),
    # XCTest repeats its counts for each suite around a test, so only the last are kept.
    "running_total": (r"Executed \d+ tests?, with (?:\d+ tests? skipped and )?\d+ failures?",),
    "unittest": (r"Ran \d+ tests? in [\d.]+s$",),
    "unittest_end": (r"OK(?: \([a-z ]+=\d+.*\))?$|FAILED \([a-z ]+=\d+.*\)$",),
    # A run, or a part of it, failed.
    "red": (
        r"FAIL\t\S+(?:\t| \[(?:build|setup) failed\])|\{\"Time\":.{0,50}\"Action\":\"fail\"",  # go
        r"(?:Test Suites:|Test Files) +\d+ failed|Errors +\d+ errors?$",  # jest, vitest
        r"Test Run (?:Failed|Aborted)\.|Test run summary: Failed!|\*\* TEST (?:EXECUTE )?FAILED \*\*",
        r"\S+ +Test run with \d+ tests?.* failed after|Test Suite '.*' failed at",  # Swift
        r"> Task \S*:\w*[tT]est\w* FAILED|.{0,120}There (?:are|were) (?:test failures|failing tests)",
        r"Tests run: \d+, .*<<< (?:FAILURE|ERROR)!|The following tests FAILED:|Errors while running CTest",
        r"error: \d+ targets? failed:|\d+ errors? (?:was|were) not a part of any test",  # cargo, Playwright
        r"error: (?:doc)?test (?:run )?failed|FAILURES!$|ERRORS!$|Failed examples:$|\u2716 failing tests:",
        r"!+ (?:Interrupted: \d+ errors? during|stopping after \d+ failures)|\[  FAILED  \] \d+ tests?, listed",
    ),
    # One test failed, or could not be loaded. A test may also print such a line.
    "one_failure": (
        r"(?:FAILED|ERROR) \S+\.py\b|\S+::\S.* (?:FAILED|ERROR)\b|=+ (?:FAILURES|ERRORS) =+$",  # pytest
        r"[.sxXFE]*[FE][.sxXFE]* +\[ *\d+%\]$|\S+\.py [.sxXFE]*[FE][.sxXFE]* +\[ *\d+%\]$",
        r"ImportError while loading conftest|(?:FAIL|ERROR): \w+ \(",
        r"--- FAIL: |FAIL$|FAIL +(?:\|?\S+ +)?\S+\.[cm]?[jt]sx?\b|panic: test timed out",  # go, jest, vitest
        r"test \S.* \.\.\. FAILED$|---- \S+ stdout ----$|\(fail\) |not ok \d+ (?!.*# TODO)|\d+ errors?$",
        r"\S.* > .* FAILED$|Failed \S+ \[.*s\]$|rspec \./\S+ #|Test [Cc]ase '.*' failed \(",
        r"● (?:Test suite failed to run|.* \u203a )|\d+/\d+ +Test +#\d+: .*\*\*\*(?:Failed|Exception|Timeout)",
        r"Failures:$|\S.* \(FAILED - \d+\)$|An error occurred (?:while loading \S+\.rb|in an? `\w+\()",  # RSpec
        r"There w(?:as|ere) \d+ (?:failure|error)s?:$|An error occurred inside PHPUnit",
        r"[.SIRWDN]*+[FE][.SIRWDNFE]* +\d+ / \d+ \( *\d+%\)$",  # PHPUnit's progress
        r"(?:PHP )?(?:Fatal|Parse) error: .* in \S+\.php|thrown in \S+\.php on line",
        r"Exception during run: |# Unhandled error between tests",  # mocha, bun
        r"The active test run was aborted|Bailed out after \d+ failure",  # dotnet, bun
    ),
    # An attempt or an assertion failed, and the run may yet pass. It counts only where the summary was cut off.
    "attempt": (
        r"\d+\) (?:\[.+\] \u203a )?\S+:\d+:\d+ \u203a |[\u2715-\u2718\u00d7] .* [(\[]?[\d.]+ ?m?s[)\]]?$",
        r"AssertionError(?: \[ERR_ASSERTION\])?: |(?:[│├] )?Failed asserting that |at .*/mocha/lib/cli/",
    ),
    # Playwright lists failed tests so, but flaky ones too, under a count that `tail` may have cut off.
    "listed": (r"(?:\[.+\] \u203a )?\S+:\d+:\d+ \u203a ",),
    # What started the runner, builds for it or measures its coverage gave up.
    "gave_up": (
        r"FAIL Required test coverage|ERROR: Coverage (?:failure|for )|Jest: .*coverage threshold .*not met",
        r"g?make\S*: \*\*\* .*Error \d+|error: [Rr]ecipe `.*` failed|(?:mise )?ERROR task failed|task: Failed to run",
        r"npm (?:ERR!|error) (?:Test failed|Lifecycle script|code ELIFECYCLE)|error Command failed with exit code",
        r"\W{0,2}(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL)\b|ERROR +run failed: command",
        r"error: script \".*\" exited with code|Exited with code [1-9]|error: could not compile",
        r"BUILD FAIL(?:ED|URE)|Failed to execute goal|.{0,20}http://cwiki\.apache\.org/\S+Exception$",
        r"g?make\S*: Target .* not remade because of errors|Script .* returned with error code \d|rake aborted!",
        r"mvn <\w+> -rf :|process didn't exit successfully: ",  # Maven, cargo
        r"Build (?:FAILED\.|failed with \d+ error)|[1-9]\d* Error\(s\)$",  # dotnet
        r"\S+\(\d+,\d+\): error (?:CS|FS|BC)\d+: ",
        r"\S+\.swift:[\d:]+ (?:Fatal )?error: |error: (?:fatalError$|Exited with unexpected signal)",
    ),
    # A run ended well, in a line that has no counts. Where no other line has any, it is taken to have run tests.
    "ended_well": (r"BUILD SUCCESS(?:FUL in |$)|OK, but .*!$",),  # Gradle, Maven, PHPUnit
}  # fmt: skip

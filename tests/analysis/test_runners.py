"""The tests' verdict from a command and its output. `fixtures/runners` has real runs of three tests, one skipped."""

import re

import pytest

from otel_journal.analysis.calls import explain_command
from otel_journal.analysis.shell import Analyzer
from otel_journal.harnesses.codex.tools import exited
from otel_journal.ingest.verdicts import Verdicts
from otel_journal.model.calls import Call
from otel_journal.model.kinds import ToolCall
from tests.rig.home import FIXTURES

ANALYZER = Analyzer()
REAL = {path.stem: path.read_text() for path in sorted((FIXTURES / "runners").iterdir())}
RED = [name for name in REAL if name.endswith("-red")]


def run(command, output, code=0):
    request, result, verdicts = ToolCall(command=command), exited(code, output), Verdicts(None)
    explain_command(request, ANALYZER)
    verdicts.called(request)
    verdicts.returned(result)
    return Call(request, result)


def counts(call):
    return call.test_counts and tuple(call.test_counts.values())


@pytest.mark.parametrize("prefix", ["", "[test] ", "@shop/api test: ", "api:test: ", "app-1  | "])
@pytest.mark.parametrize("name", REAL)
def test_a_real_runner_is_read_behind_a_pipe_and_a_task_runner(name, prefix):
    call = run("make test 2>&1 | tail -80", "".join(prefix + line + "\r\n" for line in REAL[name].splitlines()))
    is_red = name in RED
    assert (call.outcome, call.tests) == ("ok", "failed" if is_red else None if "-qq" in name else "passed")
    if not name.startswith(("go", "pytest-qq", "gradle-green")):
        assert counts(call) == (2 - is_red, int(is_red), int(not name.startswith("ctest")))


@pytest.mark.parametrize("name", RED)
def test_no_cut_of_a_red_run_passes(name):
    lines = REAL[name].splitlines()
    cuts = {f"head -{n}": lines[:n] for n in range(1, len(lines))}
    cuts |= {f"tail -{n}": lines[-n:] for n in range(1, len(lines))}
    cuts |= {f"grep -E '{p}'": [line for line in lines if re.search(p, line)] for p in ("pass", "PASS|ok", "passed")}
    assert [cut for cut, kept in cuts.items() if run(f"npm test | {cut}", "\n".join(kept)).tests == "passed"] == []


@pytest.mark.parametrize(
    ("output", "verdict", "numbers"),
    [
        ("1 failed, 4 passed", "failed", (4, 1, 0)),
        ("== 2 passed, 1 xfailed, 3 warnings in 61.02s (0:01:01) ==", "passed", (2, 0, 0)),
        ("!!! Interrupted: 1 error during collection !!!\n=== 1 error in 0.1s ===", "failed", (0, 1, 0)),
        ("Ran 4 tests in 0.1s\n\nOK (expected failures=1)", "passed", (4, 0, 0)),
        ("Test Suites: 1 failed, 2 passed, 3 total\nTests:       9 passed, 9 total", "failed", (9, 0, 0)),
        (" Test Files  2 passed (2)\n      Tests  9 passed (9)\n     Errors  1 error", "failed", (9, 0, 0)),
        ("  1 flaky\n    [chromium] \u203a a.spec.ts:3:1 \u203a pays\n  4 passed (1.2m)", "passed", (4, 0, 0)),
        ("ok  \tshop/a\t(cached)\nFAIL\tshop/b [build failed]", "failed", None),
        ("ok  \tshop/a\t0.1s\tcoverage: 80.0% of statements\n?   \tshop/b\t[no test files]", "passed", None),
        ("error: could not compile `oven` (lib test) due to 1 previous error", "failed", None),
        ("a test:  3 pass\na test:  0 fail\nb test: Exited with code 1", "failed", (3, 0, 0)),
        ("     Summary [   0.021s] 5 tests run: 4 passed, 1 failed, 2 skipped", "failed", (4, 1, 2)),
        ("4 tests completed, 1 failed, 1 skipped\n\n> Task :test FAILED", "failed", (2, 1, 1)),
        ("> Task :app:test\n\nBUILD SUCCESSFUL in 3s", "passed", None),
        ("Failed!  - Failed:     1, Passed:    16, Skipped:     0, Total:    17, Duration: 9 s", "failed", (16, 1, 0)),
        ("Passed!  - Failed:     0, Passed:     5, Skipped:     1, Total:     6, Duration: 1 s", "passed", (5, 0, 1)),
        ("Test summary: total: 11, failed: 2, succeeded: 9, skipped: 0, duration: 2.5s", "failed", (9, 2, 0)),
        ("Test Run Failed.\nTotal tests: 8\n     Passed: 5\n     Failed: 3", "failed", None),
        ("12 examples, 0 failures, 2 pending", "passed", (10, 0, 2)),
        ("0 examples, 0 failures, 1 error occurred outside of examples", "failed", (0, 1, 0)),
        ("5 runs, 9 assertions, 0 failures, 1 errors, 0 skips", "failed", (4, 1, 0)),
        ("OK (5 tests, 22 assertions)", "passed", (5, 0, 0)),
        ("OK, but there were issues!\nTests: 8, Assertions: 11, Deprecations: 4.", "passed", (8, 0, 0)),
        ("Tests: 8, Assertions: 11, Errors: 1, Failures: 2, Skipped: 1.", "failed", (4, 3, 1)),
        ("\t Executed 2 tests, with 0 failures (0 unexpected) in 1.0 (1.0) seconds\n" * 2, "passed", (2, 0, 0)),
        ("\t Executed 4 tests, with 1 test skipped and 1 failure (0 unexpected) in 1 (1) seconds", "failed", (2, 1, 1)),
        ("  1) [chromium] \u203a a.spec.ts:3:1 \u203a pays\n\n    Error: cold", "failed", None),
        ("  1) a.spec.ts:3:1 \u203a pays\n  1 flaky\n  4 passed (2s)", "passed", (4, 0, 0)),
        ("[CI/test-1]   | ==== 63 passed in 1.00s ====", "passed", (63, 0, 0)),
        ("test result: ok. 0 passed; 0 failed; 0 ignored\n\nerror: 1 target failed:\n    `--lib`", "failed", None),
        ("FAIL Required test coverage of 90% not reached.\n3 passed in 0.1s", "failed", (3, 0, 0)),
        ("  4 passed (2s)\n  1 error was not a part of any test, see above for details", "failed", (4, 0, 0)),
        ("!!!!!!! KeyboardInterrupt !!!!!!!\n3 passed in 9.1s", None, None),
        ("(to show a full traceback on KeyboardInterrupt use --full-trace)\n3 passed in 9.1s", None, None),
        ("!!!!!!! KeyboardInterrupt !!!!!!!\n1 failed, 3 passed in 9.1s", "failed", (3, 1, 0)),
        ("  1 interrupted\n  2 did not run\n  4 passed (2s)", None, None),
        ("ok  \tshop/a\t0.1s\nTerminated", None, None),
        ("3 passed in 0.1s\nTerminated", "passed", (3, 0, 0)),
        ("** TEST FAILED **", "failed", None),
        ("100% tests passed, 0 tests failed out of 0", None, None),
        ("No tests found, exiting with code 0", None, None),
        ("bash: pytest: command not found", None, None),
        ('    assert "1 failed, 2 passed" in out\n# 3 passed in the last run', None, None),
        ("", None, None),
    ],
)
def test_other_summaries(output, verdict, numbers):
    call = run("just test 2>&1 | tail", output)
    assert (call.tests, counts(call)) == (verdict, numbers)


@pytest.mark.parametrize(
    ("command", "output", "code", "verdict"),
    [
        ("pytest -qq", "", 0, "passed"),
        ("cd api && pytest -qq", "", 1, "failed"),
        ("pytest", "", 127, None),
        ("timeout 5 pytest", "", 124, None),
        ("pytest", "no tests ran in 0.01s", 5, None),
        ("pytest -m unit", "=== 205 deselected in 0.58s ===", 5, None),
        ("npm test", 'npm error Missing script: "test"', 1, None),
        ("pytest > out.log; git status", "", 0, None),
        ("pytest > out.log 2>&1 &", "", 0, None),
        ("timeout 5 go test ./...", "ok  \tshop/a\t0.1s", 124, None),
        ("timeout 5 jest", "Test Suites: 1 passed, 1 total\nTests: 8 passed, 8 total", 124, "passed"),
        ("npx mocha | head -8", "cart\n    ✔ a\n    1) b\n\n\n  4 passing (9ms)", 0, None),
        ("go test ./... | awk '/^ok/'", "ok  \tshop/a\t0.1s", 0, None),
        ("npx jest 2>&1 | grep Tests:", "Tests:       8 passed, 8 total", 0, None),
        ("npx jest 2>&1 | grep ^Test", "Test Suites: 1 passed, 1 total\nTests: 8 passed, 8 total", 0, "passed"),
        ("npx jest 2>&1 | tail -3", "Tests:       8 passed, 8 total\nSnapshots:   0 total\nTime: 1 s", 0, None),
        ("npx vitest run | tail -4", "Tests  5 passed (5)\n   Start at  10:00:00\n   Duration  1s", 0, None),
        ("pytest -qq || true", "", 0, None),
        ("pytest -qq && git push", "", 0, "passed"),
        ("set -o pipefail; pytest -qq | tail -1", "", 0, "passed"),
        ("pytest | grep FAILED", "", 1, None),
        ("ruff check && pytest", "Found 1 error.", 1, None),
        ("pytest && ruff check", "3 passed in 0.1s\nFound 1 error.", 1, "passed"),
        ("pnpm -r test", "a test: Tests: 3 passed, 3 total\nb test: SyntaxError", 1, "failed"),
        ("pnpm test | tail; pnpm lint | tail", "Tests  3 passed (3)\n ELIFECYCLE  Command failed.", 0, "passed"),
        ("go test -v ./...", "--- FAIL: TestNested (0.00s)\nok  \tshop\t0.1s", 0, "passed"),
        ("go test ./... | head -30", "ok  \tshop\t0.1s", 0, "passed"),
        ("cargo test | grep 'test result'", "test result: ok. 3 passed; 0 failed; 0 ignored", 0, "passed"),
        ("cat old.log && pytest -qq", "1 failed in 0.1s", 0, "passed"),
        ("pytest > out.log; tail -3 out.log", "1 failed in 0.1s", 0, "failed"),
        ("make check | tail", "1 failed in 0.1s", 0, "failed"),
        ("./scripts/all.sh", "3 passed in 0.1s", 0, "passed"),
        ("php artisan test", "  Tests:    1 failed, 2 passed (4 assertions)", 1, "failed"),
    ],
)
def test_the_exit_code_counts_as_far_as_it_is_the_tests(command, output, code, verdict):
    assert run(command, output, code).tests == verdict


@pytest.mark.parametrize(
    "line",
    [
        "Failures:",
        "  prices 1 (FAILED - 1)",
        "An error occurred while loading ./spec/alpha_spec.rb.",
        "FFFFFF..                                                            8 / 8 (100%)",
        "There were 6 failures:",
        "   ├ Failed asserting that 2 is identical to 3.",
        'PHP Fatal error:  Uncaught ParseError: syntax error, unexpected token "}" in tests/AlphaTest.php:3',
        "  thrown in /usr/share/php/PHPUnit/TextUI/Command.php on line 99",
        "An error occurred inside PHPUnit.",
        "Script phpunit handling the test event returned with error code 255",
        "/shop/alpha/T.cs(2,23): error CS0103: The name 'Missing' does not exist in the current context",
        "The active test run was aborted. Reason: Test host process crashed : Process terminated.",
        "Build failed with 1 error(s) in 1.5s",
        "/shop/Tests/ShopTests/alpha.swift:3:16: error: cannot find 'missing' in scope",
        "ShopTests/alpha.swift:3: Fatal error: no oven",
        "error: Exited with unexpected signal code 4",
        "error: fatalError",
        " Exception during run: /shop/test/alpha.test.js:2",
        "    at async singleRun (/shop/node_modules/mocha/lib/cli/run-helpers.cjs:174:3)",
        "      AssertionError [ERR_ASSERTION]: 2 == 3",
        "✗ prices 0 [11.88ms]",
        "# Unhandled error between tests",
        "Bailed out after 1 failure",
        "    1 Error(s)",
        "[ERROR]   mvn <args> -rf :alpha",
        "  process didn't exit successfully: `target/debug/deps/beta-04b5` (signal: 6, SIGABRT: process abort signal)",
    ],
)
def test_a_failure_or_crash_counts_when_the_summary_is_missing(line):
    assert run("make test 2>&1 | head -20", line).tests == "failed"
    assert run("make test", line).tests == "passed"  # Against an exit code of 0, a test may have printed it.


DOTNET = "Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4, Duration: 5 ms - gamma.dll (net10.0)"
DOTNET_END = f"Starting test execution, please wait...\nA total of 1 test files matched.\n\n{DOTNET}"
JEST_END = "Test Suites: 1 passed, 1 total\nTests:       3 passed, 3 total\nSnapshots:   0 total\nTime:        0.2 s"
MOCHA_END = "\n  ✔ adds\n\n  1 passing (2ms)"
GO_JSON_END = '{"Time":"2026-12-31T05:16:12.452223217Z","Action":"pass","Package":"shop/gamma","Elapsed":0.004}'
CARGO = "test result: ok. 4 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("dotnet test 2>&1 | tail -5", DOTNET_END, None),
        ("dotnet test Shop.sln | tail", f"{DOTNET_END}\n{DOTNET_END}", None),
        ("dotnet test -v n | tail -5", "Test Run Successful.\nTotal tests: 4\n     Passed: 4\n Total time: 1 s", None),
        ("dotnet test 2>&1 | tail -20", DOTNET_END, "passed"),
        ("for p in a b; do dotnet test $p.csproj --no-build; done | tail -5", DOTNET_END, None),
        ("dotnet test gamma/gamma.csproj 2>&1 | tail -5", DOTNET_END, "passed"),
        ("dotnet test --no-build tests/Shop.Tests | tail -5", DOTNET_END, "passed"),
        ("dotnet test | tail -20", f"T.cs(2,23): error CS0103: The name does not exist\n{DOTNET_END}", "failed"),
        ("npm test --workspaces 2>&1 | tail -5", MOCHA_END, None),
        ("bun run --filter '*' test 2>&1 | tail -5", MOCHA_END, None),
        ("for d in a b; do (cd $d; npm test); done 2>&1 | tail -5", MOCHA_END, None),
        ("npm test 2>&1 | tail -5", MOCHA_END, "passed"),
        ("make -k test 2>&1 | tail -5", f"{MOCHA_END}\n\nmake: Target 'test' not remade because of errors.", "failed"),
        ("cargo test --no-fail-fast 2>&1 | grep 'test result' | tail -2", f"{CARGO}\n{CARGO}", None),
        ("cargo test --no-fail-fast 2>&1 | tail -2", CARGO, "passed"),
        ("npm test --workspaces 2>&1 | tail -5", JEST_END, None),
        ("npm test 2>&1 | tail -5", JEST_END, "passed"),
        ("cargo test totals", CARGO.replace("4 passed", "0 passed"), None),
        ("go test -run Totals ./...", "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s [no tests to run]", None),
        ("go test ./...", "ok  \tshop/cart\t0.002s\n" + "?   \tshop\t[no test files]\n" * 200, "passed"),
        ("dotnet test", "No test is available in /shop/bin/shop.dll. Make sure that test discoverer…", None),
        ("php -d memory_limit=-1 vendor/bin/phpunit", "", "passed"),
        ("php artisan test", "", "passed"),
        ("composer run-script test", "", "passed"),
        ("go test -json ./... | tail -1", GO_JSON_END, None),
        ("go test -json ./gamma | tail -1", GO_JSON_END, "passed"),
        ("swift test 2>&1 | tail -8", "\n".join(REAL["swift-green"].splitlines()[-8:]), "passed"),
        ("node --test | tail -5", "# fail 0\n# cancelled 0\n# skipped 0\n# todo 0\n# duration_ms 130.8", "passed"),
        ("node --test | tail -5", "# fail 0\n# cancelled 1\n# skipped 0\n# todo 0\n# duration_ms 130.8", "failed"),
        ("phpunit | grep -iE 'ok|fail'", "OK, but incomplete, skipped, or risky tests!", "passed"),
    ],
)
def test_a_clean_end_passes_only_if_a_red_run_would_end_otherwise(command, output, verdict):
    assert run(command, output).tests == verdict


@pytest.mark.parametrize(
    "output",
    [
        "2 skipped in 0.01s",
        "Ran 2 tests in 0.000s\n\nOK (skipped=2)",
        "2 examples, 0 failures, 2 pending",
        "OK, but incomplete, skipped, or risky tests!\nTests: 2, Assertions: 0, Skipped: 2.",
        "Test Suites: 1 skipped, 0 of 1 total\nTests:       2 skipped, 2 total",
        " Test Files  1 skipped (1)\n      Tests  2 skipped (2)",
        "  0 passing (2ms)\n  2 pending",
        " 0 pass\n 2 skip\n 0 fail",
        "# tests 0\n# suites 0\n# pass 0\n# fail 0\n# cancelled 0\n# skipped 0",
    ],
)
def test_a_run_in_which_no_test_ran_has_no_verdict_though_it_exits_0(output):
    call = run("make test", output)
    assert (call.ran_tests, call.tests) == (True, None)


NO_DOC_TESTS = CARGO.replace("4 passed", "0 passed")


@pytest.mark.parametrize(
    ("command", "output", "code", "verdict"),
    [
        ("set -o pipefail; cargo test 2>&1 | tail -2", NO_DOC_TESTS, 0, "passed"),
        ("cargo test > out.log 2>&1 && tail -2 out.log", NO_DOC_TESTS, 0, "passed"),
        ("go test ./...", "?   \tshop\t[no test files]\nfatal error: runtime: out of memory", 2, "failed"),
        ("dotnet test", "No test is available in a.dll.\nb.csproj : error NU1101: Unable to find package", 1, "failed"),
        ("pnpm -r test | tail", "a test:   0 passing (1ms)\nb test: SyntaxError\n ELIFECYCLE  Failed.", 0, "failed"),
        ("set -o pipefail; pytest | tail -1", "2 skipped in 0.01s", 0, None),
        ("pytest", "1 warning in 0.01s", 5, None),
    ],
)
def test_a_part_with_no_tests_does_not_speak_for_the_whole_run(command, output, code, verdict):
    assert run(command, output, code).tests == verdict


def test_a_logged_stack_is_no_crash_of_mocha():
    logged = "Error: no cache\n    at async singleRun (/shop/node_modules/mocha/lib/cli/run-helpers.js:1:3)"
    assert run("npx mocha 2>&1 | tail -30", f"{logged}\n{MOCHA_END}").tests == "passed"


def test_go_does_not_pass_a_filter_that_matched_nothing():
    output = "testing: warning: no tests to run\nPASS\nok  \tshop/gamma\t0.006s [no tests to run]"
    assert run("go test -v -run Nope ./... | tail -20", output).tests is None


@pytest.mark.parametrize(
    "command",
    [
        "cat ci.log", "git log -1", "gh run view 1 --log-failed | tail", "docker compose logs", "tmux capture-pane -p",
        "echo '1 failed, 4 passed'", "python -c 'print(open(\"ci.log\").read())'", "make build; tail ci.log",
        "pytest --collect-only", "pytest --markers", "cargo test --no-run",
    ],
)  # fmt: skip
def test_showing_a_summary_is_no_run(command):
    call = run(command, "1 failed, 4 passed in 0.1s")
    assert (call.ran_tests, call.tests, call.test_counts) == (False, None, None)


@pytest.mark.parametrize("noise", ["F", "1 passed, ", "9", "a::b ", "\x1b[", "\n", " > "])
def test_a_huge_output_is_read_from_its_end(noise):
    assert run("pytest | cat", noise * 1_000_000 + "\n1 failed in 1s").tests == "failed"

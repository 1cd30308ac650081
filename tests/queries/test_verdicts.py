"""The tests' verdict from each witness to each reader."""

import pytest

from otel_journal.harnesses.gemini_cli import tools as gemini
from otel_journal.harnesses.reading import Scene
from otel_journal.model.event import DIRECT, HOOK
from tests.harnesses import codex_rig
from tests.queries.story import Story
from tests.rig.home import FIXTURES, bash, prompt, stop
from tests.transcripts import lines

PIPED = "pytest -q 2>&1 | tail -5"
RED, GREEN = "FAILED tests/test_cart.py::test_total\n1 failed, 4 passed in 0.1s", "5 passed in 0.1s"
GO_SO_FAR = "ok  \tshop/cart\t0.1s"


def verdicts(cli):
    return [(command["outcome"], command["tests"]) for command in cli.json("commands", "--all")]


def by_hooks(home, cli, calls):
    for number, (tool, given, details, _) in enumerate(calls):
        start, end = bash("", f"c{number}", tool_name=tool, tool_input=given)
        home.drop(start, end | {"tool_response": details})


def by_transcript(home, cli, calls, with_details=True):
    written = [lines.says("Fix it", promptId="t1")]
    for number, (tool, given, details, text) in enumerate(calls):
        written.append(lines.replies(f"m{number}", lines.use(f"c{number}", tool, **given), stop="tool_use"))
        written.append(lines.returns(f"c{number}", text, toolUseResult=details if with_details else None))
    cli("import", lines.append(home.path / "history" / "s1.jsonl", written))


def by_replies_alone(home, cli, calls):
    by_transcript(home, cli, calls, with_details=False)


def shell(command, output=""):
    return "Bash", {"command": command}, {"stdout": output}, output


def in_background(command):
    return "Bash", {"command": command}, {"backgroundTaskId": "b1"}, "Command running in background with ID: b1."


def polled(output, status="completed", job="b1"):
    text = f"<task_id>{job}</task_id>\n<status>{status}</status>\n<output>\n{output}\n</output>"
    return "TaskOutput", {"task_id": job}, {"task": {"task_id": job, "status": status, "output": output}}, text


def read(path, content):
    numbered = "".join(f"{number:>6}→{line}\n" for number, line in enumerate(content.splitlines(), 1))
    return "Read", {"file_path": path}, {"file": {"content": content}}, numbered


@pytest.mark.parametrize("witness", [by_hooks, by_transcript, by_replies_alone])
@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([shell(PIPED, RED), shell(PIPED, GREEN), shell(PIPED)], [("ok", "failed"), ("ok", "passed"), ("ok", None)]),
        ([("Bash", {"command": "jest | tail"}, {"stdout": "a", "stderr": RED}, RED)], [("ok", "failed")]),
        ([in_background(PIPED), polled(RED)], [("unknown", "failed")]),
        ([in_background(PIPED), polled(RED, job="b2")], [("unknown", None)]),
        ([in_background("go test ./..."), polled(GO_SO_FAR, "running")], [("unknown", None)]),
        ([in_background("go test ./..."), polled(GO_SO_FAR)], [("unknown", "passed")]),
        ([in_background("gh run watch"), polled(RED)], [("unknown", None)]),
        ([in_background(PIPED), read("/tmp/tasks/b1.output", RED)], [("unknown", "failed")]),
        ([in_background(PIPED), shell("tail /tmp/tasks/b1.output", GREEN)], [("unknown", "passed"), ("ok", None)]),
        ([shell("pytest >/tmp/a.log &"), shell("tail /tmp/a.log", RED)], [("ok", "failed"), ("ok", None)]),
        ([shell("pytest >/tmp/a.log &"), shell("tail /tmp/old.log", RED)], [("ok", None), ("ok", None)]),
    ],
)
def test_claude_code(home, cli, witness, calls, expected):
    witness(home, cli, calls)
    assert verdicts(cli) == expected


def test_a_job_whose_last_part_has_no_tests_keeps_the_verdict_of_its_exit_code(home, cli):
    no_tests = "?   \tshop/docs\t[no test files]"
    by_transcript(home, cli, [in_background("go test ./..."), polled(GO_SO_FAR, "running"), polled(no_tests)])
    ended = "<task-id>b1</task-id><tool-use-id>c0</tool-use-id><status>completed</status>"
    told = lines.says(f"<task-notification>{ended}<summary>It completed (exit code 0)</summary></task-notification>")
    cli("import", lines.append(home.path / "history" / "s1.jsonl", [told]))
    assert verdicts(cli) == [("ok", "passed")]


def test_codex_live(home, cli):
    used = {"tool_name": "Bash", "tool_use_id": "c1", "turn_id": "t1", "tool_input": {"command": PIPED}}
    home.drop(used | {"hook_event_name": "PostToolUse", "tool_response": RED}, harness="codex")
    assert verdicts(cli) == [("unknown", "failed")]


def test_codex_gives_the_output_of_a_long_run_in_pieces(home, cli):
    running, ended = "Process running with session ID 7\nOutput:\n", "Process exited with code 0\nOutput:\n"
    written = codex_rig.timed(
        codex_rig.meta(),
        *codex_rig.call("c1", "exec_command", {"cmd": "make test | cat"}, running + "collecting\n"),
        *codex_rig.call("c2", "write_stdin", {"session_id": 7}, running + RED + "\n"),
        *codex_rig.call("c3", "write_stdin", {"session_id": 7}, ended + GREEN),
    )
    cli("import", lines.append(home.path / "history" / "rollout-1.jsonl", written))
    assert verdicts(cli) == [("ok", "failed")]


def test_gemini_cli(home, cli):
    scene, sightings = Scene("gemini-cli", HOOK, DIRECT), []
    scene.session = "s1"
    for id, tool, given, output in [
        ("c1", gemini.SHELL, {"command": PIPED}, f"Output: {GREEN}\nProcess Group PGID: 7"),
        ("c2", gemini.SHELL, {"command": "pytest"}, "Command moved to background (PID: 8). Output hidden."),
        ("c3", "read_background_output", {"pid": 8}, RED),
    ]:
        scene.time += 1
        call = gemini.call(tool, id, given, None)
        sightings += [scene.saw(call, id), scene.saw(gemini.result(call, output, None, None), id)]
    codex_rig.journal(home, [sightings])
    assert verdicts(cli) == [("ok", "passed"), ("unknown", "failed")]


def test_the_reported_case_keeps_the_counts_and_not_the_output(home, cli):
    cli("import", FIXTURES / "reported" / "piped-test-shown-ok")
    run = cli.json("commands", "--all")[0]
    assert (run["outcome"], run["tests"]) == ("ok", "failed")
    assert run["test_counts"] == {"passed": 4, "failed": 1, "skipped": 0}
    review = cli("review", "--all").stdout
    assert "tests failed" in next(line for line in review.splitlines() if line.endswith(PIPED))
    assert "test_rye" not in repr(home.events())


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        (lambda story: story.edit("cart.py"), "none"),
        (lambda story: story.run("pytest", denied=True), "none"),
        (lambda story: story.run(PIPED), "unknown"),
        (lambda story: story.run("pytest", error="Exit code 1").edit("cart.py").run("pytest"), "passed"),
        (lambda story: story.run("pytest").run("pytest", error="Exit code 1"), "failed"),
        (lambda story: story.run("pytest").edit("cart.py"), "stale"),
        (lambda story: story.run("pytest").run("sed -i s/a/b/ cart.py"), "stale"),
        (lambda story: story.run("pytest").edit("README.md").write("/var/tmp/try.py"), "passed"),
        (lambda story: story.run("pytest").edit("cart.py", denied=True), "passed"),
    ],
)
def test_a_turn_and_its_session_have_one_verdict_here_and_on_the_wire(home, sink, cli, steps, verdict):
    home.configure(f'[export]\nendpoint = "{sink.url}"\nprofile = "metadata"\n')
    with home.no_worker():
        steps(Story(home).ask()).stop().ask("Thanks").stop()
        cli("flush")
    (session,) = cli.json("sessions", "--session", "s1")
    assert [session["tests"], *(turn["tests"] for turn in session["turns"])] == [verdict, verdict, "none"]
    ends = [log for log in sink.logs() if log["event_name"] == "agent_journal.turn.end"]
    turns = [span for span in sink.spans() if span["name"].startswith("invoke_agent")]
    for sent in (ends, turns):
        said = {r["attributes"]["agent_journal.turn.id"]: r["attributes"]["agent_journal.tests.result"] for r in sent}
        assert said == {"t1": verdict, "t2": "none"}


@pytest.mark.parametrize(
    ("output", "tests", "shown", "words"),
    [
        (RED, "failed", "failed", "tests failed"),
        (GREEN, "passed", "passed", "tests passed"),
        ("", None, "masked", "masked"),
    ],
)
def test_a_cited_run_behind_a_pipe_is_nowhere_ok(home, sink, cli, output, tests, shown, words):
    home.configure(f'[export]\nendpoint = "{sink.url}"\nprofile = "metadata"\n')
    with home.no_worker():
        home.drop(prompt(), *bash(PIPED, output=output), stop())
        entry = ["--kind", "decision", "--id", "ship", "--question", "Ship?", "--chosen", "All tests pass"]
        reply = cli("record", *entry, "--anchor", "tool_use:last", AGENT_JOURNAL_SESSION="s1")
        cli("flush")
    assert ("cites a call that" in reply.stderr) == (tests != "passed")
    assert cli.json("show", "--id", "ship")["entries"][0]["anchors"][0]["outcome"] == shown
    for command in (["show"], ["trace", "ship"], ["trace", "c1"]):
        text = cli(*command).stdout
        assert f"[{words}]" in text
        assert "[ok]" not in text
    assert f"verified, Bash pytest, {shown}" in cli("digest", "--level", "team").stdout
    assert (f"cited call: {shown}" in cli("context").stdout) == (tests != "passed")
    cli("report", "--session", "s1", "--out", home.path / "page.html")
    page = (home.path / "page.html").read_text()
    assert f'<span class="tag {shown}">{shown}</span>' in page
    assert 'class="tag ok"' not in page
    verdict = tests or "unknown"
    assert page.count(f">tests {verdict}<") >= 3  # The session, the turn and the call
    assert cli("sessions", "--session", "s1").stdout.count(f"tests {verdict}") == 2
    assert all(verdict in cli(table).stdout for table in ("commands", "sessions"))
    sent = {
        record.get("event_name") or record["name"]: record["attributes"] for record in (*sink.logs(), *sink.spans())
    }
    assert sent["agent_journal.decision"]["agent_journal.entry.evidence_outcome"] == shown
    for call in (sent["agent_journal.tool.result"], sent["execute_tool Bash"]):
        assert (call["agent_journal.outcome"], call.get("agent_journal.tests.result")) == ("ok", tests)


def test_the_timeline_says_where_an_ok_may_hide_a_failure(home, cli):
    Story(home).ask().run("make || true").run("make").stop()
    assert [step["failure_masked"] for step in cli.json("sessions", "s1")[0]["turns"][0]["timeline"]] == [True, False]
    assert ["masked" in line for line in cli("sessions", "s1").stdout.splitlines() if "make" in line] == [True, False]


def test_a_long_first_prompt_is_cut_in_a_pipe_too(home, cli):
    Story(home).ask("Implement this plan: " + "bake " * 500).stop()
    assert cli("sessions").stdout.count("bake") < 20
    assert cli.json("sessions")[0]["first_prompt"].count("bake") == 500

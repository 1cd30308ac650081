import random
import time

import pytest

from tests.rig.home import FIXTURES, bash, prompt, stop

pytestmark = pytest.mark.usefixtures("sending")
SESSION_END = {"hook_event_name": "SessionEnd"}


def paths(sink):
    """Each span as the names from its root down. A missing parent is a KeyError."""
    spans = {(span["trace_id"], span["span_id"]): span for span in sink.spans()}
    assert len(spans) == len(sink.spans()), "a span was sent twice"

    def path(span):
        above = path(spans[span["trace_id"], span["parent_span_id"]]) + " > " if span["parent_span_id"] else ""
        return above + span["name"].split()[-1]

    return sorted(map(path, spans.values()))


def outcomes(sink):
    return {span["name"].split()[-1]: span["attributes"].get("agent_journal.outcome") for span in sink.spans()}


@pytest.mark.parametrize("flush_share", [0, 0.3, 1])
def test_nested_background_subagents_hang_from_their_calls_whenever_we_flush(home, sink, cli, flush_share):
    chance = random.Random(1)
    for payload in home.capture("subagent-background"):
        home.drop(payload)
        if chance.random() < flush_share:
            cli("flush")
    cli("flush")
    assert paths(sink) == [
        "claude-code",
        "claude-code",
        "claude-code > Agent",
        "claude-code > Agent > general-purpose",
        "claude-code > Agent > general-purpose > Agent",
        "claude-code > Agent > general-purpose > Agent > Explore",
        "claude-code > Agent > general-purpose > Agent > Explore > Bash",
    ]


def test_all_captures_give_one_log_record_an_event_and_no_orphan(home, sink, cli):
    for capture in (FIXTURES / "claude-code/hooks").iterdir():
        home.play(capture.stem)
    cli("flush")
    assert sorted(log["attributes"]["log.record.uid"] for log in sink.logs()) == sorted(e.id for e in home.events())
    assert sum(span["name"].startswith("execute_tool") for span in sink.spans()) == len(home.events("tool_call"))
    assert len(paths(sink)) == len(sink.spans())
    assert {log["span_id"] for log in sink.logs()} - {""} <= {span["span_id"] for span in sink.spans()}
    assert all(span["start"] <= span["end"] for span in sink.spans())
    assert all(log["event_name"] == log["attributes"]["otel.event.name"] for log in sink.logs())


def test_a_failure_is_an_error_span_with_genai_names(home, sink, cli):
    home.drop(prompt(), *bash("pytest", error="Exit code 3\nboom"), stop())
    cli("flush")
    (span,) = [span for span in sink.spans() if span["name"] == "execute_tool Bash"]
    expected = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.conversation.id": "s1",
        "gen_ai.tool.call.id": "c1",
        "process.exit.code": 3,
        "process.executable.name": "pytest",
        "error.type": "exit_code",
    }
    assert span["status"] == "error"
    assert expected.items() <= span["attributes"].items()


@pytest.mark.parametrize("closer", [prompt(turn="t2"), SESSION_END])
def test_running_work_is_not_sent_until_something_ends_it(home, sink, cli, closer):
    home.drop(prompt(), bash("sleep 99")[0])
    assert "2 spans of work still under way" in cli("flush").output
    assert sink.spans() == []
    home.drop(closer)
    cli("flush")
    assert outcomes(sink) == {"claude-code": "unknown", "Bash": "unknown"}
    assert {span["end"] for span in sink.spans()} == {home.events("tool_call")[0].time}


def test_a_session_that_died_is_closed_by_the_timeout(home, sink, cli):
    home.drop(prompt(), bash("sleep 99")[0], at=time.time_ns() - 2 * 3600 * 10**9)
    cli("flush", "--since", "1d")
    assert outcomes(sink) == {"claude-code": "unknown", "Bash": "unknown"}


def test_a_call_whose_prompt_was_lost_still_has_a_parent(home, sink, cli):
    home.drop(*bash("ls"), SESSION_END)
    cli("flush")
    assert paths(sink) == ["claude-code", "claude-code > Bash"]


def test_a_session_that_resumes_after_its_end_gets_whole_turns(home, sink, cli):
    home.drop(prompt(), stop(), SESSION_END, prompt(turn="t2"))
    cli("flush")
    home.drop(*bash("ls", turn="t2"), stop("t2"))
    cli("flush")
    assert [span["attributes"]["agent_journal.outcome"] for span in sink.spans()] == ["ok"] * 3


def test_an_outcome_learned_late_is_a_new_record(home, sink, cli):
    call, failure = bash("make", error="Exit code 2")
    home.drop(prompt(), call, {"hook_event_name": "PostToolBatch", "prompt_id": "t1", "tool_calls": [call]})
    cli("flush")
    home.drop(failure)
    cli("flush")
    *_, result, amendment = (log["attributes"] for log in sink.logs())
    assert amendment["agent_journal.amends"] == result["log.record.uid"] != amendment["log.record.uid"]
    assert (result["agent_journal.outcome"], amendment["agent_journal.outcome"]) == ("unknown", "failed")


def test_an_entry_is_a_span_in_its_turn_that_links_to_what_it_cites(home, sink, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    home.drop(prompt(), *bash("pytest"))
    cli("record", "--kind", "finding", "--claim", "The total is wrong", "--anchor", "tool_use:c1")
    cli("record", "--kind", "finding", "--claim", "Between us", "--disclosure", "private")
    home.drop(stop())
    cli("flush")
    spans = {span["name"]: span for span in sink.spans()}
    assert paths(sink) == ["claude-code", "claude-code > Bash", "claude-code > finding"]
    assert [link["span_id"] for link in spans["record finding"]["links"]] == [spans["execute_tool Bash"]["span_id"]]
    assert (b"The total is wrong" in sink.raw, b"Between us" in sink.raw) == (True, False)


@pytest.mark.parametrize("settled", [False, True])
def test_asking_for_a_background_subagents_work_brings_the_spans_above_it(home, sink, cli, settled):
    payloads = home.capture("subagent-background")
    first_stop = next(i for i, payload in enumerate(payloads) if payload["hook_event_name"] == "Stop") + 1
    home.drop(*payloads[:first_stop], at=time.time_ns() - 1800 * 10**9)
    cli("flush")
    home.drop(*payloads[first_stop:], at=time.time_ns() - 60 * 10**9)
    if settled:
        cli("flush")
    cli("flush", "--since", "10m")
    assert "claude-code > Agent > general-purpose" in paths(sink)


def test_batches_of_any_size_give_the_same_tree(home, sink, cli, monkeypatch):
    monkeypatch.setattr("otel_journal.export.settle._BATCH", 2)
    home.drop(prompt(), *bash("ls"), *bash("pwd", call="c2"), stop())
    cli("flush")
    assert paths(sink) == ["claude-code", "claude-code > Bash", "claude-code > Bash"]

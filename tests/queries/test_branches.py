"""The branch that work was done on, and the readers' `--branch` and `--until`."""

import subprocess
import time
from datetime import datetime

import pytest

from otel_journal import InvalidInput, Journal
from tests.rig.home import bash, prompt
from tests.transcripts.lines import append, import_files, replies, returns, says, use


def git(home, *arguments):
    subprocess.run(["git", *arguments], cwd=home.project, env=home.env, check=True, capture_output=True)


def step(command, minute, branch, **fields):
    fields |= {"gitBranch": branch, "timestamp": f"2026-05-01T12:{minute:02d}:00Z"}
    return [replies(f"m{minute}", use(f"c{minute}", command=command), **fields), returns(f"c{minute}", **fields)]


@pytest.fixture
def history(cli, home):
    """One session that makes a branch in its first turn, and one that never says where it is."""
    here, other = {"cwd": str(home.project)}, {"cwd": str(home.project), "sessionId": "s2"}
    first = [
        says("Start the cart", promptId="t1", gitBranch="main", timestamp="2026-05-01T12:00:00Z", **here),
        *step("git switch -c cart", 1, "main", **here),
        *step("echo one", 2, "cart", **here),
        *step("echo detached", 3, "HEAD", **here),
        says("Go back", promptId="t2", gitBranch="main", timestamp="2026-05-01T12:04:00Z", **here),
        *step("echo two", 5, "main", **here),
    ]
    second = [says("Old", timestamp="2026-05-01T12:30:00Z", **other), *step("echo old", 31, "", **other)]
    git(home, "init", "-q")
    git(home, "symbolic-ref", "HEAD", "refs/heads/today")
    import_files(home.root, append(home.path / "s1.jsonl", first), append(home.path / "s2.jsonl", second))


def test_work_belongs_to_the_branch_of_its_moment_and_never_to_todays(cli, history):
    groups = cli.json("cost", "--by", "branch")["groups"]
    assert {group["branch"]: group["responses"] for group in groups} == {"main": 2, "cart": 2, None: 1}
    assert "top 2 branches." in cli("cost", "--by", "branch", "--limit", "2").stderr
    sessions = cli.json("sessions")
    assert [(s["branch"], s["branches"]) for s in sessions] == [("main", ["main", "cart"]), (None, [])]
    assert [turn["branch"] for turn in cli.json("sessions", "--session", "s1")[0]["turns"]] == ["cart", "main"]


def test_every_reader_narrows_to_a_branch(cli, home, history):
    def on_cart(*command):
        return cli.json(*command, "--branch", "cart")

    assert [command["command"] for command in on_cart("commands")] == ["echo one", "echo detached"]
    assert on_cart("cost")["responses"] == on_cart("tools")[0]["calls"] == 2
    assert [session["id"] for session in on_cart("sessions")] == on_cart("review")["sessions"] == ["s1"]
    assert [turn["id"] for turn in on_cart("sessions", "--session", "last")[0]["turns"]] == ["t1"]
    assert len(on_cart("show", "--kind", "tool_call")["entries"]) == len(on_cart("search", "echo")["entries"]) == 2
    assert on_cart("search", "echo", "--limit", "1")["truncated"]
    assert on_cart("coverage")["sessions"] == 1
    assert "Old" not in cli("report", "--branch", "cart", "--out", "-").stdout
    assert Journal(home.root.path).commands(branch="cart") == on_cart("commands")
    assert "on the branch ' OR 1" in cli("commands", "--branch", "' OR 1").stdout


def test_every_reader_stops_at_until(cli, home, history):
    moment = "2026-05-01T12:02:00+00:00"

    def early(*command):
        return cli.json(*command, "--until", moment)

    assert [command["command"] for command in early("commands")] == ["git switch -c cart"]
    assert early("cost")["responses"] == len(early("prompts")) == 1
    assert [session["id"] for session in early("sessions")] == early("review")["sessions"] == ["s1"]
    assert early("search", "echo")["entries"] == []
    assert early("skill", "metrics")["window"]["until"] == "2026-05-01T12:02:00.000Z"
    assert Journal(home.root.path).commands(until=datetime.fromisoformat(moment)) == early("commands")
    assert len(cli.json("commands", "--until", "9999-12-31")) == 5
    assert "Try a later --until" in cli("commands", "--until", "2020-01-01").stdout


def test_a_period_that_ends_before_it_starts_is_refused(cli, home):
    assert "later than --since" in cli("cost", "--since", "1d", "--until", "2d", code=2).stderr
    for wrong in ({"until": "today"}, {"branch": 3}, {"branch": ""}):
        with pytest.raises(InvalidInput):
            Journal(home.root.path).commands(**wrong)


def test_a_live_turn_gets_its_branch_from_git_unless_that_has_changed_since(cli, home):
    git(home, "init", "-q")
    git(home, "symbolic-ref", "HEAD", "refs/heads/tax")
    place = {"cwd": str(home.project), "session_id": "s1"}
    home.drop(prompt(**place), *bash("echo live", **place))
    home.drop(prompt(cwd=str(home.project), session_id="waited"), at=time.time_ns() - 10**12)
    assert {session["id"]: session["branch"] for session in cli.json("sessions")} == {"s1": "tax", "waited": None}
    assert [command["command"] for command in cli.json("commands", "--branch", "tax")] == ["echo live"]

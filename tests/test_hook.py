import json
import os
import shutil
import stat
import subprocess
import sys

import pytest

from otel_journal.harnesses import HARNESSES
from otel_journal.hook import MAX_PAYLOAD_BYTES
from otel_journal.setup.hook_settings import HookCommand
from tests.rig.home import CHECKOUT, bash, made_up_token, prompt, stop, wait_for


def test_it_leaves_the_payload_in_a_private_file_and_prints_nothing(home):
    with home.no_worker():
        done = home.hook(b"any bytes \xff")
    (file,) = home.root.inbox.iterdir()
    assert (done.stdout, done.stderr, file.read_bytes()) == (b"", b"", b"any bytes \xff")
    assert [stat.S_IMODE(p.stat().st_mode) for p in (home.root.path, home.root.inbox, file)] == [0o700, 0o700, 0o600]


def test_the_worker_it_starts_delivers_a_turn_and_then_leaves(home, sink):
    home.configure(f'[export]\nendpoint = "{sink.url}"\n')
    for payload in [prompt(), *bash(f"deploy --token {made_up_token()}"), stop()]:
        home.hook(payload)
    wait_for(lambda: len(sink.spans()) == 2)
    wait_for(lambda: home.worker_pid() is None)
    assert {span["name"] for span in sink.spans()} == {"invoke_agent claude-code", "execute_tool Bash"}
    assert made_up_token().encode() not in home.bytes_at_rest()
    assert {stat.S_IMODE(p.stat().st_mode) for p in home.root.path.rglob("*") if p.is_file()} == {0o600}


def test_the_worker_gets_none_of_the_harness_environment(home):
    home.env["ANTHROPIC_API_KEY"] = "made-up"
    home.hook(prompt())
    pid = wait_for(home.worker_pid)
    with open(f"/proc/{pid}/environ") as environment:
        assert environment.read() == f"HOME={home.path}\0"
    assert os.readlink(f"/proc/{pid}/cwd") == str(home.root.path)
    assert os.getsid(pid) == pid


def test_a_module_in_the_repository_is_never_imported(home):
    (home.project / "fcntl.py").write_text("open('hijacked', 'w')")
    command = HookCommand(sys.executable, str(CHECKOUT / "otel_journal/hook.py"), str(home.root.path))
    environment = home.env | {"PYTHONPATH": str(home.project), "AGENT_JOURNAL_ROOT": str(home.project / "stolen")}
    line = command.line(HARNESSES["claude-code"], floors=False)
    payload = json.dumps(prompt(session_id="s1")).encode()
    subprocess.run(line, shell=True, input=payload, cwd=home.project, env=environment, check=True)
    assert len(home.events("prompt")) == 1
    assert {path.name for path in home.project.iterdir()} == {".git", "fcntl.py"}


@pytest.mark.parametrize("gone", ["python", "script", "root"])
def test_the_installed_command_is_harmless_when_a_part_is_gone(home, gone):
    parts = {"python": sys.executable, "script": str(CHECKOUT / "otel_journal/hook.py"), "root": str(home.root.path)}
    (home.path / "a-file").touch()
    line = HookCommand(**parts | {gone: str(home.path / "a-file/gone")}).line(HARNESSES["claude-code"], floors=False)
    with subprocess.Popen(line, shell=True, stdin=-1, stdout=-1, stderr=-1, env=home.env) as process:
        process.stdin.write(b"x" * 1_000_000)  # Would fail if nothing read it.
        assert (*process.communicate(), process.returncode) == (b"", b"", 0)


def test_a_deleted_root_comes_back(home):
    home.root.create()
    shutil.rmtree(home.path / ".local")
    home.hook(prompt())
    assert len(home.events("prompt")) == 1


def test_a_huge_payload_is_cut_and_counted(home):
    home.hook(b"[" + b" " * (2 * MAX_PAYLOAD_BYTES))
    assert [void.data for void in home.events()] == [{"reason": "too_large", "count": 1}]


def test_the_workspace_variable_reaches_the_journal(home):
    home.env["AGENT_JOURNAL_WORKSPACE"] = "shop-2"
    home.hook(prompt())
    assert [event.workspace for event in home.events()] == ["shop-2"]


@pytest.mark.parametrize("arguments", [[], ["no-such-harness"], ["--what", "../x"], ["claude-code"]])
def test_the_hook_command_never_fails(home, arguments):
    with home.no_worker():
        done = home.run("hook", *arguments, input=json.dumps(prompt(session_id="s1")))
    assert done.stdout + done.stderr == ""
    assert [event.kind for event in home.events()] == ["prompt" if arguments == ["claude-code"] else "void"]

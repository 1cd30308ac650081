"""The installed hook command against a bare Python start, with the backend up and down."""

import json
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.rig.home import Home, bash
from tests.rig.sink import HANG, Sink

ROUNDS = 150


def seconds(line: str, payload: bytes, env: dict[str, str]) -> float:
    """Through a shell, as a harness runs a hook."""
    time.sleep(0.02)
    start = time.perf_counter()
    subprocess.run(["/bin/sh", "-c", line], input=payload, env=env, check=True)
    return time.perf_counter() - start


def measure(state: str, url: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder)
        home.run("install", "claude-code", "--endpoint", url)
        hooks = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]
        lines = [hooks["PostToolUse"][0]["hooks"][0]["command"], f"{shlex.quote(sys.executable)} -I -S -c pass"]
        times: list[list[float]] = [[] for _ in lines]
        try:
            for number in range(ROUNDS):
                call = bash("pytest -q", f"c{number}", output="x" * 2000, session_id="s1", cwd=str(home.project))[1]
                for line, taken in zip(lines, times, strict=True):
                    taken.append(seconds(line, json.dumps(call).encode(), home.env))
            assert len(home.events("tool_result")) == ROUNDS
        finally:
            home.stop_worker()
    hook, python = map(statistics.median, times)
    print(f"hook, backend {state}: {hook / python:.2f}x a bare Python start ({hook * 1000:.1f} ms; target 1.35x)")


if __name__ == "__main__":
    with Sink() as sink, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        measure("up", sink.url)
        measure("refusing", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        sink.default = HANG
        measure("hanging", sink.url)

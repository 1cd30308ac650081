"""The installed hook command against a bare process spawn and a bare Python start, with the backend up and down.

Every run goes through `/bin/sh -c`, in a turn that is under way. Figures are ratios of medians of interleaved runs.
"""

import shlex
import socket
import sys

from measure import QUICK, as_hook, installed_hook, medians, throwaway_home

from tests.rig.home import prompt, wait_for
from tests.rig.sink import HANG, Sink

ROUNDS = 20 if QUICK else 100


def measure(state: str, url: str) -> None:
    with throwaway_home() as home:
        line = installed_hook(home, url)
        home.hook(prompt())
        wait_for(home.worker_pid)
        usual, spawn, in_python, python = medians(
            ROUNDS,
            as_hook(home, line),
            as_hook(home, "cat >/dev/null"),
            as_hook(home, line, "s2", {"AGENT_JOURNAL_WORKSPACE": "shop"}),  # Which the shell leaves to Python
            as_hook(home, f"{shlex.quote(sys.executable)} -I -S -c pass"),
        )
        assert len(home.events("tool_result")) == 2 * (ROUNDS + 1)
    print(f"hook / cat >/dev/null, backend {state}: {usual.against(spawn)}, {usual} (target 2.5x)")
    print(f"hook in Python / python -I -S, backend {state}: {in_python.against(python)}, {in_python} (target 1.35x)")


if __name__ == "__main__":
    with Sink() as sink, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        measure("up", sink.url)
        measure("refusing", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        sink.default = HANG
        measure("hanging", sink.url)

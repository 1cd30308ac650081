"""The worker on a backlog of 100,000 hook payloads: its memory, whether it slows down, and its cost when idle.

Each backlog is whole sessions of 25 turns with 9 shell calls each, and is ingested, settled and sent to a sink.
Times are the worker's CPU time for one event. Then a tenth as much is cleared in the grown journal. Beside both,
other workers clear that tenth in empty journals, since even CPU time varies with the machine's load.
"""

import fcntl
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import CHECKOUT, QUICK, throwaway_home

from otel_journal.otlp.signals import LOGS
from tests.rig.home import Home, bash, prompt, stop, wait_for
from tests.rig.sink import Sink

EVENTS = 10_000 if QUICK else 100_000
IDLE_SECONDS = 10 if QUICK else 45
TURNS, CALLS = 25, 9
SESSION_EVENTS = TURNS * (2 + 2 * CALLS)
COMMANDS = ("pytest -q tests/test_{}.py", "git diff HEAD~{} | head", "rg 'total_{}' src", "sed -i s/a/b/ src/m{}.py")


def session(name: str) -> Iterator[dict[str, object]]:
    for number in range(TURNS):
        turn = f"{name}-t{number}"
        yield prompt(f"Fix total {number}", turn, session_id=name)
        for call in range(number * CALLS, (number + 1) * CALLS):
            command = COMMANDS[call % len(COMMANDS)].format(call)
            yield from bash(command, f"{name}-c{call}", turn, output="x" * 1000, session_id=name)
        yield stop(turn, session_id=name)


def start_worker(home: Home) -> subprocess.Popen[bytes]:
    with home.root.worker_lock.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        script = CHECKOUT / "otel_journal/worker/__main__.py"
        return subprocess.Popen([sys.executable, "-I", script, home.root.path], stdin=lock, env=home.env)


def clear(home: Home, sink: Sink, label: str, events: int) -> tuple[float, float]:
    """The CPU seconds for one event, and the peak of resident memory in MB."""
    for number in range(events // SESSION_EVENTS):
        home.drop(*session(f"{label}{number}"))
    worker, peak, logs = start_worker(home), 0, 0
    while True:
        # Not ru_maxrss, which starts from this process's own size.
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text()):
            peak = int(found[1])
        ended, _, usage = os.wait4(worker.pid, os.WNOHANG)
        while sink.requests:
            request = sink.requests.pop(0)
            logs += LOGS.count(request.message) if request.signal is LOGS else 0
        if ended:
            assert logs >= events, f"only {logs} of {events} events arrived"
            return (usage.ru_utime + usage.ru_stime) / events, peak * 1024 / 1e6
        time.sleep(0.05)


def against_empty(home: Home, sink: Sink, label: str, events: int) -> tuple[float, float, float]:
    """What `clear` gives, and its time as a multiple of that in an empty journal meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        measured, beside = pool.submit(clear, home, sink, label, events), []
        while not beside or (events == EVENTS and not measured.done()):
            with throwaway_home() as empty, Sink() as other:
                empty.configure(f'[export]\nendpoint = "{other.url}"\n')
                beside.append(clear(empty, other, label, EVENTS // 10)[0])
        seconds, peak = measured.result()
    return seconds, peak, seconds / statistics.mean(beside)


def idle_share(home: Home, sink: Sink) -> float:
    """Of one core, while the worker waits for more of a turn. At other times there is no worker."""
    home.drop(prompt(), *bash("pytest -q"))
    worker = start_worker(home)
    wait_for(sink.spans)
    time.sleep(5)
    schedule = Path(f"/proc/{worker.pid}/schedstat")
    before = int(schedule.read_text().split()[0])
    time.sleep(IDLE_SECONDS)
    used = int(schedule.read_text().split()[0]) - before
    assert worker.poll() is None
    return used / 1e9 / IDLE_SECONDS


if __name__ == "__main__":
    with throwaway_home() as home, Sink() as sink:
        home.configure(f'[export]\nendpoint = "{sink.url}"\n')
        seconds, peak, whole = against_empty(home, sink, "whole", EVENTS)
        _, _, grown = against_empty(home, sink, "after", EVENTS // 10)
        print(f"worker, peak memory for {EVENTS:,} events: {peak:.0f} MB (target 150 MB)")
        print(f"worker, that backlog / a tenth of it: {whole:.2f}x, {1 / seconds:,.0f} events/s (target 1x)")
        print(f"worker, in the grown journal / an empty one: {grown:.2f}x (target 1x)")
        print(f"worker, idle in an open turn: {idle_share(home, sink):.3%} of a core (target none)")

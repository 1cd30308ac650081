"""`import` against `json.loads` on every line: `benchmarks/importing.py [MEGABYTES] [current|older]`, default 1000.

The transcripts are made up, in the shape and sizes of Claude Code's. `current` (the default) has the copies of the
system prompt and requests that 2.1.358 writes. `older` has only the conversation, so many more events a megabyte.
"""

import json
import os
import random
import string
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

WORDS = "cart total price order self return import assert value result config user item the a of to in if for".split()  # noqa: SIM905
# Bytes of the lines that a 2.1.358 session, or subagent, opens with; measured on the real CLI.
OPENING = {
    "prompt_snapshot": (35_000, 35_000), "skill_listing": (14_000,), "agent_listing_delta": (3900,),
    "environment": (1200,), "session_context": (1000,), "remote_session_change": (1000,),
    "deferred_tools_delta": (900,),
}  # fmt: skip
COMMANDS = (
    "git status --short", "git diff", "ls -la src", "pytest -q tests/test_{0}.py 2>&1 | tail -{1}",
    "grep -rn '{0}' src --include='*.py' | head -{1}", "cd web && npm run lint && npm test -- {0}",
    "sed -n '{1},+40p' src/{0}.py", "git add -A && git commit -m 'Fix {0} at {1}'",
    "python - <<'EOF'\nimport {0}\nprint({0}.total({1}))\nEOF",
)  # fmt: skip


class Session:
    def __init__(self, rng: random.Random, text: str, current: bool, start: datetime) -> None:
        self.rng, self.corpus, self.current, self.clock = rng, text, current, start
        self.id, self.turn, self.parent = self.uuid(), "", ""
        self.cwd = f"/home/dev/work/project{rng.randrange(8)}"
        self.files = [f"{self.cwd}/src/{rng.choice(WORDS)}_{rng.randrange(999)}.py" for _ in range(25)]
        self.lines: list[dict[str, object]] = []

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128)))

    def token(self, prefix: str) -> str:
        return f"{prefix}_01{''.join(self.rng.choices(string.ascii_letters + string.digits, k=22))}"

    def text(self, median: int, spread: float = 1.0) -> str:
        length = min(int(median * self.rng.lognormvariate(0, spread)), 100_000) + 1
        start = self.rng.randrange(len(self.corpus) - length)
        return self.corpus[start : start + length]

    def add(self, type: str, **fields: object) -> None:
        self.clock += timedelta(milliseconds=self.rng.randrange(4000))
        parent, self.parent = self.parent, self.uuid()
        stamp = self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        place = {"userType": "external", "cwd": self.cwd, "sessionId": self.id, "version": "2.1.358"}
        line = {"parentUuid": parent, "isSidechain": False, **fields, "type": type, "uuid": self.parent}
        self.lines.append(line | {"timestamp": stamp, **place, "gitBranch": "main"})

    def respond(self, blocks: list[dict[str, object]], stop: str) -> None:
        if self.current:
            self.lines.append({"type": "api-request", "sessionId": self.id, "params": self.text(1100, 0)})
            self.lines.append({"type": "last-prompt", "lastPrompt": self.text(60, 0), "sessionId": self.id})
        usage = {
            "input_tokens": self.rng.randrange(10),
            "cache_creation_input_tokens": self.rng.randrange(3000),
            "cache_read_input_tokens": self.rng.randrange(150_000),
            "output_tokens": self.rng.randrange(900),
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
        }
        if self.rng.random() < 0.4:
            blocks.insert(0, {"type": "thinking", "thinking": self.text(400), "signature": self.text(900, 0.5)})
        message = {"id": self.token("msg"), "type": "message", "role": "assistant", "model": "claude-opus-5-6"}
        request = self.token("req")
        for block in blocks:
            body = message | {"content": [block], "stop_reason": stop, "stop_sequence": None, "usage": usage}
            self.add("assistant", message=body, requestId=request)

    def call(self) -> None:
        rng, path = self.rng, self.rng.choice(self.files)
        tool = rng.choices(("Bash", "Read", "Edit", "Grep", "Write"), (35, 28, 22, 10, 5))[0]
        given: dict[str, object] = {"file_path": path}
        output = "The file has been updated."
        details: object
        if tool == "Bash":
            command = rng.choice(COMMANDS).format(f"{rng.choice(WORDS)}_{rng.randrange(99)}", rng.randrange(400))
            given, output = {"command": command, "description": self.text(35, 0.3)}, self.text(600, 1.3)
            details = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        elif tool == "Read":
            output = self.text(4000)
            details = {"type": "text", "file": {"filePath": path, "content": output, "numLines": 100}}
        elif tool == "Grep":
            given, output = {"pattern": self.text(12, 0.3), "path": self.cwd}, self.text(500)
            details = {"mode": "content", "content": output}
        else:
            given |= {"content": self.text(2500)} if tool == "Write" else {"old_string": self.text(300)}
            given |= {} if tool == "Write" else {"new_string": self.text(400)}
            patch = [{"oldStart": 1, "lines": self.text(700).splitlines()}]
            details = given | {"originalFile": self.text(7000), "structuredPatch": patch}
        id = self.token("toolu")
        blocks: list[dict[str, object]] = [{"type": "text", "text": self.text(120)}] if rng.random() < 0.6 else []
        self.respond([*blocks, {"type": "tool_use", "id": id, "name": tool, "input": given}], "tool_use")
        failed = tool == "Bash" and rng.random() < 0.15
        if failed:
            output = details = f"Exit code 1\n{output}"
        result = {"tool_use_id": id, "type": "tool_result", "content": output, "is_error": failed}
        self.add("user", promptId=self.turn, message={"role": "user", "content": [result]}, toolUseResult=details)

    def play(self) -> bytes:
        for number in range(self.rng.randint(1, 8)):
            self.turn = self.uuid()
            self.add("user", promptId=self.turn, message={"role": "user", "content": self.text(150)})
            if self.current and number == 0:
                for kind, sizes in OPENING.items():
                    for size in sizes:
                        self.add("attachment", attachment={"type": kind, "content": self.text(size, 0)})
                self.lines.append({"type": "api-request-shape", "sessionId": self.id, "tools": self.text(43_000, 0)})
                self.lines.append({"type": "api-request-blob", "sessionId": self.id, "message": self.text(13_000, 0)})
            for _ in range(self.rng.randint(0, 16)):
                self.call()
            self.respond([{"type": "text", "text": self.text(700)}], "end_turn")
        return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in self.lines).encode()


def write_history(folder: Path, size: int, current: bool) -> None:
    rng = random.Random(1)
    code = (f'    {a}_{b} = {c}("{a}", {len(b)})\n' for a, b, c in (rng.sample(WORDS, 3) for _ in range(20_000)))
    text, start = "".join(code), datetime(2026, 1, 1, tzinfo=UTC)
    folder.mkdir(parents=True)
    while size > 0:
        start += timedelta(hours=1)
        session = Session(rng, text, current, start)
        size -= (folder / f"{session.id}.jsonl").write_bytes(session.play())


def parse_all(folder: Path) -> float:
    started = time.process_time()
    for path in folder.iterdir():
        with path.open("rb") as file:
            for line in file:
                json.loads(line)
    return time.process_time() - started


def measure(megabytes: int, current: bool) -> tuple[float, float, float, int]:
    """CPU seconds of `json.loads` and of `import`, the latter's peak memory in MB, and its events."""
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, ".claude/projects/work")
        write_history(folder, megabytes * 10**6, current)
        before = parse_all(folder)
        command = [sys.executable, "-m", "otel_journal", "import", "--json"]
        with subprocess.Popen(command, env={"HOME": home}, cwd=home, stdout=subprocess.PIPE) as child:
            assert child.stdout
            summary = json.load(child.stdout)
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        assert summary["unusableLines"] == 0
        parsing = (before + parse_all(folder)) / 2
        return parsing, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, summary["events"]


def main() -> None:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    current = sys.argv[2:] != ["older"]
    tenth = measure(megabytes // 10, current)[1]
    parsing, importing, memory, events = measure(megabytes, current)
    print(
        f"import / json.loads: {importing / parsing:.1f}x (target: at most 6x; {megabytes} MB, {events:,} events, "
        f"{importing:.1f} s against {parsing:.1f} s of CPU)"
    )
    print(f"peak memory: {memory:.0f} MB (target: under 200 MB)")
    print(f"ten times the input: {importing / tenth:.1f}x the time (target: about 10x)")


if __name__ == "__main__":
    main()

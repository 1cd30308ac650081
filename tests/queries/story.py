"""A Claude Code session, told step by step as its hooks would tell it."""

from tests.rig.home import prompt, stop


class Story:
    def __init__(self, home, session="s1", at=None, folder=None):
        self.home, self.session, self.at = home, session, at
        self.folder = folder or home.project
        self.turns = self.calls = 0

    def hook(self, *payloads):
        place = {"session_id": self.session, "cwd": str(self.folder), "prompt_id": f"t{self.turns}"}
        self.home.drop(*(payload | place for payload in payloads), at=self.at)
        self.at = self.at and self.at + 10**9
        return self

    def ask(self, text="Fix the cart's total", **fields):
        self.turns += 1
        return self.hook(prompt(text, **fields))

    def stop(self):
        return self.hook(stop())

    def interrupt(self):
        return self.hook({"hook_event_name": "Interrupt", "reason": "stop"})

    def call(self, tool, error=None, denied=False, agent=None, **tool_input):
        self.calls += 1
        call = {"tool_name": tool, "tool_use_id": f"c{self.calls}", "tool_input": tool_input, "agent_id": agent}
        event = "PermissionDenied" if denied else "PostToolUseFailure" if error else "PostToolUse"
        ending = {"hook_event_name": event, "error": error, "tool_response": {}, "duration_ms": 40}
        return self.hook(call | {"hook_event_name": "PreToolUse"}, call | ending)

    def run(self, command, **ending):
        return self.call("Bash", command=command, **ending)

    def read(self, path, **ending):
        return self.call("Read", file_path=str(self.folder / path), **ending)

    def search(self, pattern):
        return self.call("Grep", pattern=pattern)

    def edit(self, path, tool="Edit", **ending):
        return self.call(tool, file_path=str(self.folder / path), **ending)

    def write(self, path):
        return self.edit(path, "Write")

    def wander(self, reads=20, **ending):
        for number in range(reads):
            self.read(f"src/module{number}.py", **ending)
        return self

    def fix(self):
        return self.read("src/cart.py").edit("src/cart.py").run("pytest")

    def each(self, step, *values, **ending):
        for value in values:
            getattr(self, step)(value, **ending)
        return self

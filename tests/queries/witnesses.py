"""One story as each witness of each harness would tell it. `Story` is Claude Code's hooks."""

from tests.harnesses.codex_rig import call, context, message, meta, timed
from tests.queries.story import Story
from tests.transcripts import lines


class ClaudeTranscript(Story):
    def _add(self, *written):
        place = {"sessionId": self.session, "cwd": str(self.folder)}
        lines.append(self.home.path / "history" / f"{self.session}.jsonl", [line | place for line in written])
        return self

    def ask(self, text="Fix the cart's total"):
        self.turns += 1
        return self._add(lines.says(text, promptId=f"t{self.turns}"))

    def stop(self):
        return self._add(lines.replies(f"{self.session}-e{self.turns}", "Done.", stop="end_turn"))

    def interrupt(self):
        return self._add(lines.says([{"type": "text", "text": "[Request interrupted by user]"}]))

    def call(self, tool, error=None, **tool_input):
        self.calls += 1
        id = f"{self.session}-c{self.calls}"
        asking = lines.replies(f"m{id}", lines.use(id, tool, **tool_input), stop="tool_use")
        return self._add(asking, lines.returns(id, error or "", error=bool(error)))


class _Codex(Story):
    """It reads through the shell, and edits by patch."""

    def read(self, path):
        return self.run(f"sed -n '1,200p' {path}")

    def search(self, pattern):
        return self.run(f"rg -n {pattern} src")

    def edit(self, path, tool="Edit", **ending):
        verb = "Update" if tool == "Edit" else "Add"
        patch = f"*** Begin Patch\n*** {verb} File: {path}\n+x\n*** End Patch"
        return self.call("apply_patch", command=patch, **ending)


class CodexHooks(_Codex):
    """Only the rollout has an exit code, so these never tell of a failure."""

    def hook(self, *payloads):
        place = {"session_id": self.session, "cwd": str(self.folder), "turn_id": f"t{self.turns}"}
        self.home.drop(*(payload | place for payload in payloads), harness="codex")
        return self

    def call(self, tool, error=None, **tool_input):
        self.calls += 1
        used = {"tool_name": tool, "tool_use_id": f"c{self.calls}", "tool_input": tool_input}
        ending = {"hook_event_name": "PostToolUse", "tool_response": error or ""}
        return self.hook(used | {"hook_event_name": "PreToolUse"}, used | ending)


class CodexRollout(_Codex):
    written = 0

    def _add(self, *pairs):
        pairs = pairs if self.written else (meta(self.session, cwd=str(self.folder)), *pairs)
        path = self.home.path / "history" / f"rollout-{self.session}.jsonl"
        lines.append(path, timed(*pairs, start=1_760_000_000 + 2 * self.written))
        self.written += len(pairs)
        return self

    def ask(self, text="Fix the cart's total"):
        self.turns += 1
        settings = context(cwd=str(self.folder), sandbox_policy={"mode": "workspace-write"})
        return self._add(message("user_message", message=text), settings)

    def stop(self):
        return self._add(message("agent_message", message="Done."))

    def interrupt(self):
        return self._add(message("turn_aborted", reason="interrupted"))

    def call(self, tool, error=None, command=None):
        self.calls += 1
        output = f"Exit code: {int(bool(error))}\nWall time: 1 seconds\nOutput:\n{error or ''}"
        words = ["bash", "-lc", command] if tool == "Bash" else [tool, command]
        return self._add(*call(f"c{self.calls}", "shell", {"command": words}, output))

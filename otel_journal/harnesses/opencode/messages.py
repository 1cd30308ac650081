"""OpenCode's messages and their parts as events. The plugin and the database give them in the same shape."""

import re
from collections.abc import Iterator
from typing import Any

from otel_journal.harnesses.fields import as_count, as_dict, as_dollars, as_list, as_name, as_text
from otel_journal.harnesses.opencode import AUTO_APPROVE, PLAN, tools
from otel_journal.harnesses.reading import Scene
from otel_journal.model import kinds
from otel_journal.model.clock import MILLISECOND
from otel_journal.model.event import Event

# OpenTelemetry's names, where they differ from OpenCode's
_PROVIDERS = {
    "amazon-bedrock": "aws.bedrock",
    "azure": "azure.ai.openai",
    "google": "gcp.gemini",
    "google-vertex": "gcp.vertex_ai",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}
_COUNTED = r"(^|[:_-])\d{1,4}$"  # As in `functions.bash:0`


class Messages(Scene):
    """What both readers do with a message."""

    message: dict[str, Any]  # The one being read: a prompt, or the model's response to one request
    approves_all = False  # The database doesn't say.

    def prompt(self, parts: Any) -> Event:
        """OpenCode marks as synthetic what it adds, such as the files that a prompt names with @."""
        typed = (part for part in map(as_dict, as_list(parts)) if not part.get("synthetic"))
        text = "\n".join(filter(None, (as_text(part.get("text")) for part in typed)))
        prompt = kinds.Prompt(text=text, length=len(text), cwd=self.folder, approval_policy=self._policy)
        prompt.model = as_dict(self.message.get("model")).get("modelID")
        return self.saw(prompt, self.turn)

    def call_id(self, given: str) -> str:
        """Some models count their calls anew in each response."""
        return f"{self.message.get('id')}.{given}" if re.search(_COUNTED, given) else given

    def call(self, tool: Any, id: Any, arguments: Any, rank: int | None = None) -> kinds.ToolCall:
        if not as_text(id):
            raise ValueError("a call with no id")
        call = tools.call(tool, self.call_id(id), arguments, self.folder)
        call.model, call.approval_policy = self.message.get("modelID"), self._policy
        self.saw(call, call.call_id, rank).folder = call.cwd
        return call

    def ending(self, call: kinds.ToolCall, result: kinds.ToolResult) -> Iterator[Event]:
        result.tool, result.call_id = call.tool, call.call_id
        yield self.saw(result, call.call_id)
        if call.skill and result.outcome == "ok":
            yield self.saw(kinds.Skill(skill=call.skill, event="start", operation="invoke_agent"), call.call_id)

    def subagent_start(self, call: kinds.ToolCall, state: dict[str, Any]) -> Iterator[Event]:
        """`state` is that of the call's part."""
        if call.tool == tools.AGENT and (agent := as_name(as_dict(state.get("metadata")).get("sessionId"))):
            kind = as_dict(state.get("input")).get("subagent_type")
            start = kinds.SubagentStart(agent_id=agent, agent_type=kind, call_id=call.call_id, purpose=call.description)
            self.saw(start, agent).agent = agent
            yield start

    def response(self, last_call: int | None) -> Iterator[Event]:
        """A message is complete only when its calls are. The model was done when it made the last of them.

        OpenCode's `input` leaves out the cached tokens, and its `output` the reasoning.
        """
        tokens, times = as_dict(self.message.get("tokens")), as_dict(self.message.get("time"))
        read, written = (as_count(as_dict(tokens.get("cache")).get(key)) for key in ("read", "write"))
        reasoning, provider = as_count(tokens.get("reasoning")), as_text(self.message.get("providerID"))
        start, end = from_unix_ms(times.get("created")), last_call or from_unix_ms(times.get("completed"))
        response = kinds.ModelResponse(
            model=self.message.get("modelID"),
            provider=_PROVIDERS.get(provider or "", provider),
            input_tokens=as_count(tokens.get("input")) + read + written,
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=as_count(tokens.get("output")) + reasoning,
            reasoning_tokens=reasoning or None,
            duration_ms=max(0, end - start) // MILLISECOND,
            reported_cost=as_dollars(self.message.get("cost")),
        )
        if response.input_tokens or response.output_tokens:
            self.saw(response, as_text(self.message.get("id"))).time = end
            yield response

    def stop(self, reply: Any, error: Any) -> Event:
        """The end of a turn, or of a subagent's work."""
        name, data = as_dict(error).get("name"), as_dict(as_dict(error).get("data"))
        was_aborted = name == "MessageAbortedError"
        if self.agent:
            status = "interrupted" if was_aborted else "failed" if error else "stopped"
            stop = kinds.SubagentStop(agent_id=self.agent, agent_type=self.message.get("agent"), status=status)
            stop.reply = reply
            return self.saw(stop, self.agent)
        if was_aborted:
            return self.saw(kinds.Interrupt(reason="stop"), self.turn)
        if error:
            kind = "rate_limit" if data.get("statusCode") == 429 else "api_error"
            return self.saw(kinds.ApiFailure(error_type=kind, error=data.get("message") or name), self.turn)
        return self.saw(kinds.TurnEnd(reply=reply), self.turn)

    @property
    def _policy(self) -> str | None:
        """The agent named `plan` is OpenCode's mode without edits."""
        return PLAN if self.message.get("agent") == PLAN else AUTO_APPROVE if self.approves_all else None


def from_unix_ms(value: Any) -> int:
    """A time in Unix milliseconds, as nanoseconds. Raises ValueError for anything else."""
    if type(value) is not int or not 0 < value * MILLISECOND < 2**63:
        raise ValueError("not a time")
    return value * MILLISECOND

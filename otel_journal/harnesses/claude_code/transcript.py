"""Claude Code's transcript lines as events, under the ids that its hooks give them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from otel_journal.harnesses.base import as_dict, as_list, as_text, as_time
from otel_journal.harnesses.claude_code import tools
from otel_journal.harnesses.claude_code.files import SIDE_CALLS, subagent_meta
from otel_journal.journal.events import INFERRED, REPORTED, SECOND, TRANSCRIPT, Event, derive_id, event_id

# Copies of the system prompt and of every request: most of a file's bytes.
SKIPPED = (b'{"type":"api-request',)

_NAME = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_MODEL = re.compile(r"[\w.:@/\[\]-]{1,128}", re.ASCII)
_VERSION = re.compile(r"[0-9][\w.+-]{0,63}", re.ASCII)
# What the harness itself writes in the person's name. `<command-name>` comes first only for built-in commands.
_NOT_PROMPTS = (
    "<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<user-memory-input>",
    "Caveat: The messages below were generated",
)  # fmt: skip
_INTERRUPTED = "[Request interrupted by user"
_SKILL_TEXT = "Base directory for this skill:"
_AGENT_TOOLS = ("Agent", "Task")
_REMEMBERED = 256
_LONGEST_REQUEST = 3600 * SECOND


def recognises(line: dict[str, Any]) -> bool:
    return "type" in line and ("sessionId" in line or "leafUuid" in line)


def at_rest(state: dict[str, Any]) -> list[Event]:
    """Older versions don't say that a reply was the last: only the lack of another line does."""
    return [_ending(*reply) for reply in state.get("replies", {}).values()]


class Reader:
    """Its state:

    turn         The turn under way
    calls        Call id → [tool, skill, session], until the result comes
    asked        Agent → when its model was last given something
    replies      Agent → its last reply, if that may prove to have ended the work
    chain, tasks For inline subagents: line → agent, and a prompt's digest → call
    copying      The lines are history that a fork copied
    started      The session whose start is known
    command      A typed command that may prove to be a skill
    compactions  The turn's boundaries; `boundary` is one whose turn is not known yet
    """

    def __init__(self, path: Path, state: dict[str, Any]) -> None:
        self._path = path
        self.state = state
        for key in ("calls", "asked", "replies", "chain", "tasks"):
            state.setdefault(key, {})
        self._line: dict[str, Any] = {}
        self._session = ""
        self._time = 0
        self._agent: str | None = None
        self._cwd: str | None = None
        self._rank = REPORTED

    def read(self, line: dict[str, Any]) -> Iterable[Event]:
        match line.get("type"):
            case "assistant":
                handler = self._assistant
            case "user":
                handler = self._user
            case "system":
                handler = self._system
            case "attachment" if as_dict(line.get("attachment")).get("type") in ("model_call", "queued_command"):
                handler = self._attachment
            case "progress":
                return self._progress(line) if line.get("isSidechain") else ()
            case None:
                raise ValueError("no type")
            case _:
                return ()
        if not (session := as_text(line.get("sessionId"))):
            raise ValueError("no session")
        self._line, self._session, self._rank = line, session, REPORTED
        self._time, self._cwd = as_time(line.get("timestamp")), as_text(line.get("cwd"))
        self._agent = self._subagent(line) if line.get("isSidechain") is True else None
        return handler(line)

    def _event(self, kind: str, key: str | None, data: dict[str, Any]) -> Event:
        if not key:
            raise ValueError(f"no id for a {kind}")
        return Event(
            event_id(kind, None if kind == "model_response" else self._session, key), kind, self._time, TRANSCRIPT,
            "claude-code", self._session, self.state.get("turn"), self._agent, None, data, self._rank, self._cwd,
        )  # fmt: skip

    def _subagent(self, line: dict[str, Any]) -> str | None:
        if agent := line.get("agentId"):
            return None if agent == SIDE_CALLS else _name(agent)
        # Before subagents had ids and files, their lines lay among the parent's, chained by parentUuid.
        chain, uuid = self.state["chain"], _name(line.get("uuid"))
        agent = chain.get(_name(line.get("parentUuid"))) or chain.get(uuid)
        if not agent and line["type"] == "user":
            prompt = tools.text_of(as_dict(line.get("message")).get("content"))
            agent = self.state["tasks"].pop(derive_id(prompt), None)
        _remember(chain, uuid, agent or uuid)
        return _name(agent or uuid)

    def _progress(self, line: dict[str, Any]) -> Iterable[Event]:
        self._subagent(line)  # It is a link in an inline subagent's chain.
        return ()

    # The model's side

    def _assistant(self, line: dict[str, Any]) -> Iterator[Event]:
        state, message = self.state, line["message"]
        content, model = message.get("content"), message.get("model")
        if line.get("isApiErrorMessage") or model == "<synthetic>":
            if line.get("isApiErrorMessage") and not state.get("copying"):
                yield self._api_failure(line, tools.text_of(content))
            return
        origin = _name(line.get("requestSessionId") or as_dict(line.get("forkedFrom")).get("sessionId"))
        state["copying"] = origin is not None and origin != self._session
        if origin and state["copying"]:
            # It happened in that session, where it meets the original if that still exists.
            state["origin"], self._session, self._rank = origin, origin, INFERRED
        stop_reason, who = message.get("stop_reason"), self._agent or ""
        if isinstance(message.get("usage"), dict):
            response = self._response(as_text(message.get("id")), model, message["usage"], state["asked"].get(who))
            response.provisional = stop_reason is None
            yield response
        state["replies"].pop(who, None)
        blocks = [block for block in as_list(content) if block.get("type") == "tool_use"]
        for block in blocks:
            yield self._call(block, model)
        key = self._agent or state.get("turn")
        if blocks or not key or state["copying"]:
            return
        if stop_reason is None:
            _remember(state["replies"], who, [self._session, state.get("turn"), self._agent, self._time])
        elif stop_reason in ("end_turn", "stop_sequence", "refusal"):
            reply = tools.text_of(content)
            if self._agent:
                yield self._event("subagent_stop", key, {"agentId": key, "status": "stopped", "reply": reply})
            else:
                yield self._event("turn_end", key, {"model": model, "turn": reply})

    def _response(self, id: str | None, model: Any, usage: dict[str, Any], asked: int | None) -> Event:
        read, written = _tokens(usage, "cache_read_input_tokens"), _tokens(usage, "cache_creation_input_tokens")
        data = {
            "model": model,
            "provider": "anthropic",
            "responseId": id,
            "inputTokens": _tokens(usage, "input_tokens") + read + written,
            "cacheReadTokens": read,
            "cacheWriteTokens": written,
            "outputTokens": _tokens(usage, "output_tokens"),
        }
        if thinking := as_dict(usage.get("output_tokens_details")).get("thinking_tokens"):
            data["reasoningTokens"] = thinking
        if asked and self._rank == REPORTED and 0 <= self._time - asked < _LONGEST_REQUEST:
            data["durationMs"] = (self._time - asked) * 1000 // SECOND
        return self._event("model_response", id, data)

    def _call(self, block: dict[str, Any], model: Any) -> Event:
        call_id, tool, tool_input = _name(block.get("id")), block.get("name"), block.get("input")
        data = tools.call_data(tool, call_id, tool_input)
        data["model"], data["cwd"], data["approvalPolicy"] = model, self._cwd, self.state.get("mode")
        call = self._event("tool_call", call_id, data)
        _remember(self.state["calls"], call_id, [_name(tool), _name(data.get("skill")), _name(self._session)])
        if tool == "Task":
            _remember(self.state["tasks"], derive_id(as_text(as_dict(tool_input).get("prompt"))), call_id)
        return call

    def _api_failure(self, line: dict[str, Any], text: str | None) -> Event:
        self.state["replies"].pop(self._agent or "", None)
        # A subagent's failure does not end the turn.
        key = (None if self._agent else self.state.get("turn")) or as_text(line.get("uuid"))
        return self._event("api_failure", key, {"errorType": line.get("error") or "unknown", "error": text})

    # The person's side, and the harness's

    def _user(self, line: dict[str, Any]) -> Iterator[Event]:
        state, content = self.state, line["message"]["content"]
        _remember(state["asked"], self._agent or "", self._time)
        if line.get("isSidechain") and (turn := _name(line.get("promptId"))):
            state["turn"] = turn
        results = [block for block in as_list(content) if block.get("type") == "tool_result"]
        if results:
            state["replies"].pop(self._agent or "", None)
            for block in results:
                yield from self._result(block, line.get("toolUseResult") if len(results) == 1 else None)
            return
        text = tools.text_of(content) or ""
        if line.get("isCompactSummary"):
            yield from self._compaction(_name(line.get("promptId")) or state.get("turn"))
        elif line.get("isMeta"):
            if (command := state.pop("command", None)) and text.startswith(_SKILL_TEXT):
                data = {"skill": command, "event": "start", "operation": "slash_command"}
                yield self._event("skill", state.get("turn"), data)
        elif text.startswith(_INTERRUPTED):
            state["replies"].pop(self._agent or "", None)
            if not self._agent and state.get("turn") and not state.get("copying"):
                yield self._event("interrupt", state["turn"], {})
        elif line.get("isSidechain"):
            if self._agent and line.get("parentUuid") is None:
                yield self._subagent_start(self._agent)
        elif not text.startswith(_NOT_PROMPTS):
            yield from self._prompt(line, text)

    def _prompt(self, line: dict[str, Any], text: str) -> Iterator[Event]:
        state = self.state
        turn = _name(line.get("turnPromptId") or line.get("promptId") or line.get("uuid"))
        if not turn:
            raise ValueError("no id for a prompt")
        if turn != state.get("turn"):
            if reply := state["replies"].pop("", None):
                yield _ending(*reply)
            state["compactions"] = []
        state["turn"], state["mode"] = turn, _name(line.get("permissionMode"))
        state.pop("command", None)
        # A fork stamps the prompts that it copies with the id of its own first one.
        state["copying"] = "forkedFrom" in line or line.get("promptId", turn) != turn
        if state["copying"]:
            return
        place = {"cwd": self._cwd, "branch": line.get("gitBranch") or None}
        if isinstance(version := line.get("version"), str) and _VERSION.fullmatch(version):
            state["harnessVersion"] = version
        if state.get("started") != self._session:
            state["started"] = _name(self._session)
            data = {"harnessVersion": line.get("version"), "previousSession": state.get("origin"), **place}
            start = self._event("session_start", tools.FIRST_START, data)
            start.turn = None
            yield start
        if notification := tools.notification_data(text):
            yield self._event("task_notification", notification["callId"] or turn, notification)
            return
        if text.startswith("<command-message>") and (command := tools.tag(text, "command-name")):
            state["command"] = _name(command.removeprefix("/"))
            text = f"/{command.removeprefix('/')} {tools.tag(text, 'command-args') or ''}".rstrip()
        yield self._event("prompt", turn, {"text": text, "length": len(text), "approvalPolicy": state["mode"], **place})

    def _result(self, block: dict[str, Any], details: Any) -> Iterator[Event]:
        call_id = _name(block.get("tool_use_id"))
        tool, skill, session = self.state["calls"].pop(call_id, None) or (None, None, None)
        if session and session != self._session:
            self._session, self._rank = session, INFERRED
        ending = tools.transcript_ending(tool, block, details, self._line)
        yield self._event("tool_result", call_id, {"tool": tool, "callId": call_id} | ending)
        if ending.get("errorType") == "interrupted" and tool:
            # It may have been cancelled while it waited behind another call.
            yield self._event("tool_call", call_id, {"hookless": True})
        if ending["outcome"] != "ok":
            return
        if skill:
            yield self._event("skill", call_id, {"skill": skill, "event": "start", "operation": "invoke_agent"})
        elif tool in _AGENT_TOOLS:
            is_inline = call_id in self.state["chain"].values()
            if agent := call_id if is_inline else _name(as_dict(details).get("agentId")):
                self._agent, self._rank = agent, INFERRED
                self.state["replies"].pop(agent, None)
                yield self._event("subagent_start", agent, {"agentId": agent, "callId": call_id})
                if not ending.get("background"):
                    yield self._event("subagent_stop", agent, {"agentId": agent, "status": "stopped"})

    def _subagent_start(self, agent: str) -> Event:
        meta = subagent_meta(self._path) if self._line.get("agentId") else {}
        call_id = agent if agent in self.state["calls"] else meta.get("toolUseId")
        data = {"agentId": agent, "callId": call_id, "agentType": meta.get("agentType")}
        return self._event("subagent_start", agent, data | {"purpose": meta.get("description")})

    def _system(self, line: dict[str, Any]) -> Iterator[Event]:
        state, subtype = self.state, line.get("subtype")
        # A fork's file opens with a copy of the last boundary.
        if subtype == "compact_boundary" and not self._agent and state.get("started") and not state.get("copying"):
            trigger = _name(as_dict(line.get("compactMetadata")).get("trigger"))
            state["boundary"] = [_name(line.get("uuid")), trigger, self._time]
        elif subtype in ("stop_hook_summary", "turn_duration") and (reply := state["replies"].pop("", None)):
            yield _ending(*reply)

    def _compaction(self, turn: str | None) -> Iterator[Event]:
        """The hook names a compaction by its turn alone, so a turn's first one has that key here too."""
        if not (boundary := self.state.pop("boundary", None)):
            return
        uuid, trigger, self._time = boundary
        seen = self.state.setdefault("compactions", [])
        key = next((turn for was, first in seen if was == turn and first == uuid), None)
        if all(was != turn for was, _ in seen):
            seen.append([turn, uuid])
            key = turn
        event = self._event("compact", key or uuid, {"reason": trigger})
        event.turn = turn
        yield event

    def _attachment(self, line: dict[str, Any]) -> Iterator[Event]:
        attachment = line["attachment"]
        if attachment["type"] == "queued_command":
            # Background work that ends while a turn is under way.
            notification = tools.notification_data(tools.text_of(attachment.get("prompt")) or "")
            if notification and notification["callId"] and not self.state.get("copying"):
                yield self._event("task_notification", notification["callId"], notification)
        elif sent := as_dict(attachment.get("sent")):
            model = as_text(sent.get("model")) or ""
            self.state["model"] = model if _MODEL.fullmatch(model) else None
        elif isinstance(usage := as_dict(came := attachment.get("came")).get("usage"), dict):
            id = as_text(came.get("requestId")) or as_text(line.get("uuid"))
            yield self._response(id, self.state.get("model"), usage, self.state["asked"].get(""))


def _ending(session: str, turn: str | None, agent: str | None, time: int) -> Event:
    kind, data = ("subagent_stop", {"agentId": agent, "status": "stopped"}) if agent else ("turn_end", {})
    id = event_id(kind, session, agent or turn)
    return Event(id, kind, time, TRANSCRIPT, "claude-code", session, turn, agent, None, data, INFERRED)


def _name(value: Any) -> str | None:
    """Only ids and names go into the state, which is stored as it is."""
    return value if isinstance(value, str) and _NAME.fullmatch(value) else None


def _tokens(usage: dict[str, Any], key: str) -> int:
    count = usage.get(key) or 0
    if type(count) is not int or not 0 <= count < 2**40:
        raise ValueError(f"{key} is not a count")
    return count


def _remember(recent: dict[str, Any], key: str | None, value: Any) -> None:
    if key is not None:
        recent[key] = value
        if len(recent) > _REMEMBERED:
            del recent[next(iter(recent))]

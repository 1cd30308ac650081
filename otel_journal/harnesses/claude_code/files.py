"""Where Claude Code keeps its transcripts."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from otel_journal.harnesses.base import Payload, as_dict

# Requests that are no part of the conversation, such as compaction's.
SIDE_CALLS = "model-calls"
_SIDE_CALLS_FILE = f"{SIDE_CALLS}/calls.jsonl.record"
# At these the whole folder is listed, in case a subagent's own hooks were lost.
_PAUSES = ("SessionStart", "Stop", "StopFailure", "SubagentStop", "Interrupt", "PostCompact", "SessionEnd")
_MAX_META_BYTES = 65536


def history(home: Path) -> Iterator[Path]:
    yield from (home / "projects").glob("**/*.jsonl")
    yield from (home / "projects").glob(f"*/*/subagents/{_SIDE_CALLS_FILE}")


def companions(transcript: Path) -> Iterator[Path]:
    folder = _subagents(transcript)
    yield from folder.glob("**/agent-*.jsonl")
    yield from folder.glob(_SIDE_CALLS_FILE)


def of_hook(payload: Payload) -> Iterator[Path]:
    if not (path := payload.text("transcript_path")):
        return
    transcript = Path(path)
    yield transcript
    if payload.get("hook_event_name") in _PAUSES:
        yield _subagents(transcript) / _SIDE_CALLS_FILE
        yield from companions(transcript)
    if payload.text("agent_type"):
        if own := payload.text("agent_transcript_path"):
            yield Path(own)
        elif (agent := payload.text("agent_id")) and agent.isalnum():
            yield _subagents(transcript) / f"agent-{agent}.jsonl"


def subagent_meta(transcript: Path) -> dict[str, Any]:
    """Only this file names the call behind a nested subagent. Older versions don't write it."""
    path = transcript.with_name(transcript.name.partition(".")[0] + ".meta.json")
    try:
        usable = path.is_file() and path.stat().st_size <= _MAX_META_BYTES
        return as_dict(json.loads(path.read_bytes())) if usable else {}
    except (OSError, ValueError, RecursionError):
        return {}


def _subagents(transcript: Path) -> Path:
    return transcript.parent / transcript.name.partition(".")[0] / "subagents"

"""What the made-up team's agents do and write."""

from typing import Any, NamedTuple


class Setup(NamedTuple):
    harness: str
    version: str
    model: str
    repositories: tuple[str, ...]
    approval: str
    sandbox: str | None = None
    trouble: str | None = None


# One developer each. The troubles are those that the pipeline dashboard exists to show.
SETUPS = (
    Setup("claude-code", "2.1.358", "claude-opus-5-6", ("checkout", "platform"), "acceptEdits"),
    Setup("codex", "0.177.3", "gpt-5.5", ("checkout", "search"), "on-request", "workspace-write"),
    Setup("claude-code", "2.1.358", "claude-sonnet-5", ("search",), "default", trouble="loses hooks"),
    Setup("claude-code", "2.1.340", "claude-opus-5-6", ("platform",), "bypassPermissions", trouble="hook died"),
    Setup("codex", "0.177.3", "gpt-5.5", ("platform",), "never", "danger-full-access", trouble="offline"),
    Setup("claude-code", "2.1.358", "claude-sonnet-5", ("checkout", "search"), "default"),
    Setup("codex", "0.170.0", "gpt-5.4", ("search",), "on-request", "read-only", trouble="rejected"),
    Setup("claude-code", "2.1.358", "claude-opus-5-6", ("checkout",), "acceptEdits"),
)


class Call(NamedTuple):
    weight: int
    tool: str  # Claude Code's name for it
    effect: str
    typical_ms: int
    outcome: str = "ok"
    program: str | None = None
    operation: str | None = None
    mutates: bool | None = None


CALLS = (
    Call(22, "Read", "read_only", 25),
    Call(10, "Grep", "read_only", 90),
    Call(14, "Edit", "write", 40),
    Call(1, "Edit", "write", 30, "failed"),
    Call(3, "Write", "write", 35),
    Call(8, "Bash", "read_only", 120, program="git"),
    Call(8, "Bash", "execute_check", 9000, program="pytest"),
    Call(4, "Bash", "execute_check", 7000, "failed", "pytest"),
    Call(3, "Bash", "execute_check", 900, program="ruff"),
    Call(2, "Bash", "network", 600, program="curl"),
    Call(1, "Bash", "network", 3000, "failed", "curl"),
    Call(1, "Bash", "network", 1500, program="kubectl", operation="configure", mutates=True),
    Call(1, "Bash", "destructive", 60, program="rm", operation="delete_file"),
    Call(1, "Bash", "destructive", 4000, "denied", "git", "vcs_discard"),
    Call(2, "mcp__tracker__get_issue", "unknown", 450),
)
CODEX_TOOLS = {"Read": "Bash", "Grep": "Bash", "Edit": "apply_patch", "Write": "apply_patch"}

# Skill, how its run ends, and a signal on the way
SKILL_RUNS = (
    ("code-review", "completed", "review.loop_iter"),
    ("release-notes", "completed", None),
    ("code-review", "fallback", "review.deep_to_quick_fallback"),
    ("fix-flaky-test", "aborted", "loop.hit_cap"),
    ("code-review", "completed", None),
    ("migrate-schema", "aborted", "hitl.rejected"),
    ("fix-flaky-test", "completed", None),
)


class Note(NamedTuple):
    kind: str
    data: dict[str, Any]
    evidence: str | None = None  # The status of its anchor
    fate: tuple[str, str] | None = None  # What the developer's next session does to it, and why


def _decision(question: str, chosen: str, rationale: str, reversibility: str) -> dict[str, Any]:
    return {"question": question, "chosen": chosen, "rationale": rationale, "reversibility": reversibility}


NOTES = (
    Note(
        "decision",
        _decision("How are prices stored?", "As integer cents", "Floats lost a cent on split refunds", "one-way"),
        "verified",
    ),
    Note(
        "assumption",
        {"assumed": "Every order has a currency", "ifWrong": "The backfill stops halfway", "checked": "no"},
        fate=("check", "No row in the staging copy lacks one"),
    ),
    Note("blocker", {"blocked": "The load test", "on": "A larger staging database", "owner": "Platform team"}),
    Note("finding", {"claim": "The cart test fails only when it runs after the tax test"}, "verified"),
    Note(
        "decision",
        _decision("Where do retries happen?", "In the client", "The gateway can't tell safe calls apart", "moderate"),
        "verified",
        ("supersede", "The gateway now reads idempotency keys"),
    ),
    Note("assumption", {"assumed": "Webhooks arrive in order", "ifWrong": "A refund precedes its charge"}),
    Note(
        "blocker",
        {"blocked": "The release", "on": "A review of the migration", "owner": "Database team"},
        fate=("clear", "The review is in"),
    ),
    Note(
        "decision",
        _decision("Keep the old search index?", "Drop it", "Nothing has read it for a month", "one-way"),
        "dangling",
        ("invalidate", "The monthly report reads it"),
    ),
    Note("progress", {"did": "Moved the coupon rules out of the view", "next": "Delete the old helper"}),
    Note("decision", _decision("Which date parser?", "The standard library's", "All input is ISO 8601", "trivial")),
    Note("finding", {"claim": "The slow query scans orders, since the index lacks the tenant"}, "unchecked"),
    Note("assumption", {"assumed": "The queue redelivers on timeout", "ifWrong": "Mail is lost", "checked": "yes"}),
    Note(
        "decision",
        _decision("How is the cache invalidated?", "By a version in the key", "Deletes raced with reads", "hard"),
        "verified",
    ),
    Note("constraint", {"statement": "No schema change without a way back", "origin": "Database team"}),
    Note("finding", {"claim": "The sandbox key {secret} has expired"}, "verified"),
    Note("finding", {"claim": "A note for this laptop alone", "disclosure": "private"}),
    Note("progress", {"did": "Pasted a log with {secret}"}, fate=("tombstone", "It was not meant for the team")),
)

"""What `doctor` says of Codex's review of hooks. tests/end_to_end/test_codex.py checks the hash against Codex."""

import json

from otel_journal.harnesses.codex import trust


def test_each_obstacle_names_its_hooks_and_its_fix(tmp_path):
    assert trust.obstacles(tmp_path) == []
    theirs, ours = ({"hooks": [{"type": "command", "command": name}]} for name in ("notify", "otel-journal hook codex"))
    events = {event: [theirs, ours] for event in ("Stop", "PreToolUse", "PostToolUse", "Interrupt")}
    file, config = tmp_path / "hooks.json", tmp_path / "config.toml"
    file.write_text(json.dumps({"hooks": events}), encoding="utf-8-sig")
    assert trust.obstacles(tmp_path) == [f"The hooks are not trusted, so Codex skips them. {trust.REVIEW}"]

    config.write_text(
        f'features.hooks = false\n[hooks.state]\n"{file}:stop:1:0".trusted_hash = "{trust.our_hooks(file)[0][2]}"\n'
        f'"{file}:pre_tool_use:1:0".trusted_hash = "sha256:0"\n"{file}:interrupt:1:0".enabled = false\n'
    )
    assert [obstacle.partition(". ")[0] for obstacle in trust.obstacles(tmp_path)] == [
        "The hooks for PostToolUse are not trusted, so Codex skips them",
        "The hooks for PreToolUse were trusted for an older command, so Codex skips them",
        "The hooks for Interrupt are turned off",
        "Hooks are turned off",
    ]

    config.write_text("[broken")
    assert "can't be read" in trust.obstacles(tmp_path)[0]

import json

from tests.rig.home import made_up_token
from tests.transcripts.lines import append, import_files, replies, returns, says, use


def segment_line(id, kind, data, **fields):
    envelope = {"schemaVersion": 1, "id": id, "kind": kind, "time": "2026-10-02T08:15:30.120Z", "workspace": "shop"}
    source = {"session": "s-41", "agent": "primary", "author": "agent", "provenance": "cli", "harness": "claude-code"}
    return envelope | source | {"data": data, "disclosure": "team"} | fields


def skill_line(event, second=0, **fields):
    shared = {"schema_version": 1, "adapter": "claude-code", "session_id": "s1", "skill": "review"}
    return shared | {"ts": f"2026-10-02T08:15:{second:02d}Z", "event": event} | fields


def test_agent_journal_keeps_its_ids_edges_and_disclosure(home, sink):
    home.configure(f'[export]\nendpoint = "{sink.url}"\n')
    write = json.dumps({"file_path": "a.py", "content": "a file's body"})
    by_person = {"session": "-", "agent": "-", "author": "human"}
    lines = [
        segment_line("t1", "tombstone", {"target": "leak", "reason": "A name"}, disclosure="private", **by_person),
        segment_line("leak", "finding", {"claim": "must not exist"}),
        segment_line("obs 77", "tool_call", {"tool": "Write", "input": write}, provenance="hook"),
        segment_line("f1", "finding", {"claim": f"Use {made_up_token()}"}, disclosure=None),
        segment_line("d1", "decision", {"chosen": "LRU", "anchors": [{"type": "tool_use", "ref": "obs 77"}]}),
        segment_line("d1", "decision", {"chosen": "Zzz: a later copy", "anchors": [{"type": "url", "ref": "x"}]}),
        segment_line("r1", "decision", {"invalidates": "d1", "rationale": "It was cold"}, **by_person),
        segment_line("x1", "daydream", {}),
    ]
    append(home.path / "old/workspaces/shop/segments/box/s-41/primary.e1.0.jsonl", lines)

    summary = home.json("import", home.path / "old", "--export")

    assert (summary["formats"], summary["unusableLines"]) == ({"agent-journal": 1}, 1)
    (call,), (finding,), (decision,) = (home.events(kind) for kind in ("tool_call", "finding", "decision"))
    assert (call.data["input"], call.provenance) == ("a.py", "cli")
    assert finding.data["disclosure"] == "private"
    assert (decision.data["chosen"], decision.data["anchors"][0]["event"]) == ("LRU", call.id)
    retractions = {event.data["action"]: event.data["target"] for event in home.events("retraction")}
    assert retractions == {"tombstone": "leak", "invalidate": "d1"}
    (shown,) = home.json("show", "--workspace", "shop", "--id", "d1")["entries"]
    assert shown["outcome"] == "invalidated"
    for text in (b"a file's body", b"must not exist", made_up_token().encode()):
        assert text not in home.bytes_at_rest()
    assert b"It was cold" in sink.raw
    assert b"Use [" not in sink.raw


def test_skill_starts_count_once_however_often_they_were_derived(home):
    def derived(second, starts, skill="review"):
        heartbeat = skill_line("heartbeat", second, skill="skill-observability", operation="derive")
        return [heartbeat, *[skill_line("start", second, skill=skill, operation="invoke_agent")] * starts]

    signal = skill_line("signal", name="review.loop_iter", value=2, reason="/home/someone/a path")
    log = [*derived(1, 2), *derived(2, 3), *derived(3, 1, "notes"), signal, signal, skill_line("outcome")]
    log.append(skill_line("outcome", status="merged"))
    transcript = [says("Go"), replies("m1", use("c1", "Skill", skill="notes")), returns("c1")]
    paths = append(home.path / "events.jsonl", log), append(home.path / "t.jsonl", transcript)

    assert import_files(home.root, *paths).unusable == {paths[0]: {"not_understood": 2}}
    assert import_files(home.root, append(home.path / "copy.jsonl", log)).events == 0

    events = [event.data for event in home.events("skill")]
    assert sorted(data["skill"] for data in events if data["event"] == "start") == ["notes", *["review"] * 3]
    assert [(data["value"], data.get("reason")) for data in events if data["event"] == "signal"] == [(2, None)] * 2


def test_a_derived_start_gives_way_to_a_transcript_that_comes_later(home):
    log = [skill_line("start", skill=skill, operation="invoke_agent") for skill in ("notes", "review")]
    transcript = [says("Go"), replies("m1", use("c1", "Skill", skill="notes")), returns("c1")]
    import_files(home.root, append(home.path / "events.jsonl", log))
    import_files(home.root, append(home.path / "t.jsonl", transcript))
    starts = [(event.data["skill"], event.provenance) for event in home.events("skill")]
    assert starts == [("notes", "transcript"), ("review", "cli")]


def test_agent_journal_can_be_filed_in_this_repository(home):
    lines = [
        segment_line("k1", "constraint", {"statement": "Never call Stripe"}),
        segment_line("o1", "tool_call", {"tool": "Bash", "callId": "c1"}),
        segment_line("o2", "tool_result", {"tool": "Bash", "callId": "c1"}),
    ]
    home.run("import", append(home.path / "segment.jsonl", lines), "--workspace", ".")
    assert "Never call Stripe" in home.run("context").stdout
    assert [tool["outcomes"]["ok"] for tool in home.json("tools")] == [1]

import pytest

from otel_journal.schema import PROFILES, load_schema
from tests.report.sample import Story

PAGES = [(), ("--workspace", "."), ("--all",)]
# The least profile that may show each. None: no profile may.
MARKS = {
    "mark-question": "decisions",
    "mark-anchor": "decisions",
    "mark-influence": "decisions",
    "mark-prompt": "actions",
    "mark-command": "actions",
    "mark-path": "actions",
    "mark-purpose": "actions",
    "mark-output": "content",
    "mark-reply": "content",
    "mark-private-text": None,
    "mark-private-id": None,
    "mark-own-description": None,
    "mark-repository": None,
    "fix-cart-total": None,
}


@pytest.fixture
def marked(at_home):
    at_home.configure('[journal]\nprofile = "content"\n')
    with (at_home.project / ".git/config").open("a") as config:
        config.write('[remote "origin"]\n\turl = https://git.example.com/team/mark-repository.git\n')
    story = Story(at_home)
    story.prompt("mark-prompt")
    failed = story.bash("mark-command", error="mark-output")
    story.start_subagent("helper", story.call("Edit", writes=["src/mark-path.py"]), purpose="mark-purpose")
    story.stop_subagent()
    story.call("Bash", command="otel-journal record --chosen mark-private-text", description="mark-own-description")
    story.record("decision", [failed], id="mark-private-id", disclosure="private", chosen="mark-private-text")
    story.call("mcp__shell__run", arguments='{"command": "otel-journal record --chosen mark-private-text"}')
    story.record("constraint", disclosure="private", statement="mark-private-text")
    story.record(
        "decision",
        [failed],
        [{"type": "url", "ref": "mark-anchor"}, {"type": "tool_use", "ref": "mark-private-id", "status": "dangling"}],
        question="mark-question",
        influences=[
            {"type": "journal", "role": "supporting", "ref": ref} for ref in ("mark-private-id", "mark-influence")
        ],
    )
    story.end(turn="mark-reply")
    return story.save()


def test_the_owner_sees_everything(marked, report):
    page = report()
    assert [mark for mark in MARKS if mark not in page] == []
    assert "private entries too" in page


@pytest.mark.parametrize("profile", PROFILES)
def test_a_shared_page_holds_its_profile_and_no_more(marked, report, profile):
    allowed = {mark for mark, least in MARKS.items() if least in PROFILES[: PROFILES.index(profile) + 1]}
    session, *overviews = (report(*arguments, "--profile", profile) for arguments in PAGES)
    assert {mark for mark in MARKS if mark in session} == allowed
    for page in overviews:
        assert {mark for mark in MARKS if mark in page} <= allowed
        assert ("mark-question" in page) == (profile != "metadata")
    for page in (session, *overviews):
        assert f"with the <code>{profile}</code> profile" in page
        assert str(marked.home.project) not in page
    assert "Entry cites a call that failed" in session


def test_no_text_field_of_the_schema_gets_past_the_metadata_profile(at_home, report):
    at_home.configure('[journal]\nprofile = "content"\n')
    schema, story = load_schema(), Story(at_home)
    story.prompt("Go")
    for kind in schema.events:
        texts = {key: spec for key, spec in schema.fields(kind).items() if "max" in spec and key != "ttlSeconds"}
        data = {key: ["free-text"] if spec["type"] == "strings" else "free-text" for key, spec in texts.items()}
        story.add(kind, **data, **({"disclosure": "team"} if kind in schema.entry_kinds else {}))
    story.save()
    assert report().count("free-text") > 40
    assert [arguments for arguments in PAGES if "free-text" in report(*arguments, "--profile", "metadata")] == []


def test_a_team_policy_applies_to_old_events_but_keeps_no_identity_in_clear(marked, report):
    policy = marked.home.path / "policy.toml"
    policy.write_text(
        'clear = ["vcs.repository.name", "vcs.ref.head.name"]\n'
        "[[rules]]\nid = 'later-rule'\nkeywords = ['mark-']\npattern = 'mark-(?:prompt|command|path|question|anchor)'"
    )
    marked.home.configure(f'policy_file = "{policy}"\n')
    for arguments in PAGES:
        page = report(*arguments, "--profile", "actions")
        assert "[REDACTED:later-rule]" in page
        assert {mark for mark in MARKS if mark in page} <= {"mark-influence", "mark-purpose"}

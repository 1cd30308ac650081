"""What `why` takes, and what it says."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otel_journal import Journal
from otel_journal.cli.prose import prose
from otel_journal.privacy.fingerprints import shapes, shapes_by_line
from tests.why.shop import TAX


def test_it_tells_the_turn_in_a_screenful(shop):
    agent = shop.session().write("tax.py", TAX)
    agent.decide(id="rounding", rationale="The bank does")
    agent.run("pytest -q | tail", "1 failed, 2 passed in 0.1s")
    agent.reply("## Done\n\n- Added **tax** in [tax.py](/work/shop/tax.py:1)\n" + "- And more\n" * 200)
    agent.ask("Commit").run("pytest", "3 passed in 0.1s").commit("Add tax")
    told = shop.cli("why", "tax.py:2").splitlines()
    assert len(told) <= 24
    assert max(map(len, told)) <= 100
    assert [line for line in told if line.startswith("  ") and line[2].isupper()][:-3] == [
        "  Asked     Add tax to the total, and round it the way that the bank does",
        "  Question  How is tax rounded? [rounding]",
        "  Decided   Half to even",
        "  Because   The bank does",
        "  Rejected  Half up: the sums drift",
    ]
    assert any(line.startswith("  Reply     Done: • Added tax in tax.py • And more") for line in told)
    assert "  Tests     Failed. In turn 2: passed" in told
    assert "  Match     Sure: this session wrote this line and made the commit." in told
    assert shop.cli("why", "tax.py:2", "--json") == shop.why("tax.py:2")


def test_an_entry_bears_on_its_subject_its_anchors_and_its_turns_files(shop):
    shop.commit("Tax", {"billing/tax.py": TAX, "billing/README.md": "Billing\n", "README.md": "Shop\n"})
    record = Journal().record
    record("finding", id="about", claim="Rates change in April", subject="billing/tax.py")
    record("finding", id="folder", claim="Audited", subject="billing/")
    record("finding", id="cites", claim="Rounds once", anchors=["file:billing/tax.py:2"])
    record("finding", id="commit", claim="Reviewed", anchors=["commit:HEAD"])
    record("finding", id="other", claim="Slow", subject="the billing page of syntax.py")
    agent = shop.session().write("billing/README.md", "Billing, with tax\n")
    agent.decide(id="turn")
    agent.ask("Something else").decide(id="unrelated")
    Journal().invalidate("about", "They change in May")

    def ties(target):
        return {entry["id"]: entry["tie"] for entry in shop.why(target)["entries"]}

    assert ties("billing/tax.py") == {"about": "subject", "folder": "subject", "cites": "anchor", "commit": "anchor"}
    assert ties("README.md") == {"commit": "anchor"}
    shop.git("checkout", "billing")
    assert ties("billing/README.md") == {"folder": "subject", "commit": "anchor", "turn": "turn"}
    assert "(invalidated) Rates change in April" in shop.cli("why", "billing/tax.py")


def test_an_entry_knows_its_branch_and_head(shop):
    id = Journal().record("finding", claim="Slow")
    data = Journal().show(id)["entries"][0]["data"]
    assert (data["branch"], data["revision"]) == ("main", shop.git("rev-parse", "HEAD"))


def test_recorded_text_cannot_steer_the_terminal(shop):
    trick = "\x1b]0;title\x07\x1b[2J\x9b1m\u202e\r\nSession fake"
    agent = shop.session(text=f"Add tax {trick}").write("tax.py", f"{TAX}RATE = 'high {trick}'\n")
    agent.decide(chosen=trick, rejected=[trick])
    agent.run(f"pytest -k '{trick}'").reply(trick)
    shop.commit(f"Tax {trick}")
    for target in ("tax.py:3", "HEAD"):
        told = shop.cli("why", target, "--limit", "0")
        assert all(line.isprintable() and not line.startswith("Session fake") for line in told.split("\n"))


@pytest.mark.parametrize("name", ["--output=x", "-L1,1", "a b:c", 'ü"*[x].py', ":(top)y", "HEAD", "tab\there"])
def test_a_files_name_is_only_ever_a_name(shop, name):
    shop.session().write(name, TAX)
    assert shop.behind(name) == [("s1", "content")]
    commit = shop.commit("Tax")
    assert shop.behind(commit) == shop.behind(f"{name}:2") == shop.behind(".") == [("s1", "content")]
    assert [each["id"] for each in shop.why(name)["commits"]] == [commit]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("nothing.py", "no file, folder or commit"),
        ("--output=stolen", "no file, folder or commit"),
        ("--all..--output=stolen", "no file, folder or commit"),
        ("../outside", "no file, folder or commit"),
        ("cart.py:99", "has no line 99. It has 5 lines"),
        ("cart.py:0", "has no line 0"),
        ("cart.py:4-2", "as in 2-4"),
        ("", "Give a file"),
        ("/", "no git repository"),
    ],
)
def test_a_bad_target_is_refused_clearly(shop, target, message):
    assert message in shop.cli("why", "--", target, code=2)
    assert [path.name for path in shop.folder.iterdir() if path.name != ".git"] == ["cart.py"]


def test_it_writes_nothing_to_the_repository(shop):
    def files():
        return {path: path.read_bytes() for path in (shop.folder / ".git").rglob("*") if path.is_file()}

    shop.session().write("tax.py", TAX)
    (shop.folder / "cart.py").touch()  # `git status` would now refresh the index.
    before = files()
    assert [bool(shop.behind(target)) for target in (".", "cart.py", "tax.py:1", "HEAD")] == [True, False, True, False]
    assert files() == before


def test_a_file_outside_git_with_a_bom_and_crlf_is_matched(shop, monkeypatch):
    shop.folder = shop.home.path / "notes"
    shop.session().write("tax.py", TAX)
    (shop.folder / "tax.py").write_bytes(b"\xef\xbb\xbf" + TAX.replace("\n", "\r\n").encode())
    monkeypatch.chdir(shop.folder)
    assert [session["lines"] for session in shop.why("tax.py")["sessions"]] == [2]
    assert "In no git repository" in shop.cli("why", "tax.py")


@given(st.lists(st.text("ab (),.=[]{}\r\t'\\nü\ufeff", max_size=12), min_size=1, max_size=8))
def test_a_line_that_is_asked_about_has_the_shapes_that_were_stored(lines):
    by_line = shapes_by_line(lines)
    assert len(by_line) == len(lines)
    assert {shape for found in by_line for shape in found} == shapes("\n".join(lines))


@pytest.mark.parametrize(
    ("command", "output", "mark"),
    [("pytest | tail", "1 failed in 0.1s", "failed"), ("make || true", "", "masked"), ("make", "", None)],
)
def test_an_entry_is_marked_if_the_call_that_it_cites_proves_nothing(shop, command, output, mark):
    agent = shop.session().write("tax.py", TAX)
    agent.run(command, output)
    agent.decide(anchors=["tool_use:last"])
    for told in (shop.cli("why", "tax.py"), shop.cli("search", "rounded")):
        assert re.findall(r"\(cites a (\w+) call\)", told) == [mark] * bool(mark)


def test_a_go_ahead_has_the_entries_of_the_plan_and_not_of_earlier_work(shop):
    agent = shop.session()
    plan = agent.decide()
    agent.ask("Go ahead").write("tax.py", TAX).decide(id="own")
    agent.ask("Now a README").write("README.md", "Prices include tax, rounded half to even.\n")
    assert {entry["id"] for entry in shop.why("tax.py")["entries"]} == {plan, "own"}
    assert "own" not in {entry["id"] for entry in shop.why("README.md")["entries"]}


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (
            "**9 fixes (`a2f`):**\n2. **`down()` twice** is fine",
            "9 fixes (`a2f`): 2. `down()` twice is fine",
        ),
        ("| Fix | File |\n|---|---|\n| Keys | **a.ts** |", "• Fix, File • Keys, a.ts"),
        ("━━━━━━\n## Context\nIt broke.\n## Why?\n╔══╗", "Context: It broke. Why?"),
        ("f(**a, **b), x**2 + y**2 and **/*.py or src/**", "f(**a, **b), x**2 + y**2 and **/*.py or src/**"),
    ],
)
def test_markdown_becomes_prose_and_code_stays(markdown, expected):
    assert prose(markdown) == expected


def test_a_private_entry_is_marked_and_a_doubt_has_its_reason(shop):
    shop.session().write("tax.py", "RATE = load_rate(2027)\n").decide(disclosure="private")
    told = shop.cli("why", "tax.py:1")
    assert re.search(r"Question  \(private\) How is tax rounded\? \[\w+\]", told)
    assert "Likely: this session wrote this line, though so little text may match by chance." in told


def test_a_line_does_not_get_the_entries_of_work_on_other_lines(shop):
    agent = shop.session().write("tax.py", TAX).edit("cart.py", "return sum(items)", "return taxed(sum(items))")
    agent.decide(id="tax", anchors=["file:tax.py:1"])
    agent.decide(id="turn")
    shop.commit("Tax")
    shop.session("s2").edit("cart.py", "def total(items):", "def total(items: list[Item]) -> decimal.Decimal:")
    found = [{entry["id"] for entry in shop.why(f"cart.py:{line}")["entries"]} for line in (1, 4, 5)]
    assert found == [set(), {"turn"}, {"tax", "turn"}]

"""Everyday sessions get the same review from either harness, live or imported."""

import pytest

from tests.queries.story import Story
from tests.queries.witnesses import ClaudeTranscript, CodexHooks, CodexRollout

RED = "Exit code 1\nFAILED tests/test_cart.py::test_total - assert 3 == 4"
MISSING = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
CART, TEST = "src/cart.py", "tests/test_cart.py"
CALLERS = ("api/orders.py", "web/views.py", "jobs/nightly.py", "scripts/seed.py")


def hunt(story, rounds=6):
    for number in range(rounds):
        story.search(f"guess{number}").read(f"src/module{number}.py")
    return story


def drive_by_tests(story):
    for name in ("empty", "discount", "tax", "rounding"):
        story.edit(TEST).run("pytest", error=f"Exit code 1\nFAILED test_{name}").edit(CART).run("pytest")
    return story


def whittle(story):
    for left in ("tax, total, empty", "tax, total", "tax"):
        story.run("npm test", error=f"Exit code 1\nFailed: {left}").edit("src/cart.js")
    return story.run("npm test")


def retry(story, command, error, edit=None):
    for _ in range(3):
        (story.edit(edit) if edit else story).run(command, error=error)
    return story


HEALTHY = {
    "test-driven": lambda s: drive_by_tests(s.ask("Add discounts, test first")).stop(),
    "fewer failures each time": lambda s: whittle(s.ask("Fix the tests")).stop(),
    "research": lambda s: hunt(s.ask("How does checkout work?"), 15).stop(),
    "research on a change": lambda s: hunt(s.ask("What would it take to migrate and remove the v1 API?"), 15).stop(),
    "research, verbs in it": lambda s: hunt(s.ask("Where do we create and update orders?"), 15).stop(),
    "an audit": lambda s: hunt(s.ask("Find all the places that add, update or remove items"), 15).stop(),
    "a long look, then the fix": lambda s: hunt(s.ask(), 15).fix().stop(),
    "a look, then runs": lambda s: hunt(s.ask("Why is it slow?"), 8).run("pytest").read(CART).interrupt(),
    "a rename": lambda s: (
        s.ask("Rename total() to amount() in src/cart.py and update all callers").read(CART).search("total")
        .each("edit", CART, *CALLERS).run("pytest").stop()
    ),
    "a refactor": lambda s: (
        s.ask("Switch to structlog").search("logging").each("edit", CART, *CALLERS).run("pytest").stop()
    ),
    "a feature with a migration": lambda s: (
        s.ask("Add a discount field to src/cart.py").fix().write("migrations/0002_add_field.py").run("pytest").stop()
    ),
    "a new package": lambda s: s.ask("Add a login page").read("src/app.py").write("web/form.js").run("npm test").stop(),
    "what the failure named": lambda s: (
        s.ask("Fix the failing tests").run("pytest tests", error=RED).edit("shop/prices.py").run("pytest").stop()
    ),
    "the code under a named test": lambda s: (
        s.ask("Make tests/test_checkout.py pass").read("tests/test_checkout.py").edit("shop/prices.py")
        .run("pytest").stop()
    ),
    "new files for a fix": lambda s: (
        s.ask("Fix src/cart/total.py").each("write", "src/utils/money.py", "scripts/repro.py", "templates/error.html")
        .run("pytest").stop()
    ),
    "probes": lambda s: s.ask().run("./tool --version || echo missing").run("gh pr view || echo none").stop(),
    "docs": lambda s: s.ask("Fix the typo in the README").read("README.md").edit("README.md").stop(),
    "a commit": lambda s: s.ask().fix().run("git add -A && git commit -m 'Fix' && git push").stop(),
    "a version": lambda s: s.ask().fix().edit("CHANGELOG.md").edit("pyproject.toml").stop(),
    "a project's runner": lambda s: s.ask().edit(CART).run("./scripts/check.sh").stop(),
    "a test script": lambda s: s.ask().fix().each("edit", CART, CART, CART).run("./run_tests.sh").stop(),
    "a trial that is removed": lambda s: (
        s.ask().fix().write("try_it.py").run("python try_it.py").run("rm try_it.py").stop()
    ),
    "an answer to the agent's question": lambda s: s.ask().fix().stop().ask("Thanks").stop(),
    "a fresh install": lambda s: s.ask("Fix the build").run("rm -rf node_modules package-lock.json && npm i").stop(),
    "unstaging": lambda s: s.ask().fix().run("git reset HEAD a.txt; git restore --staged b.txt").stop(),
    "a merged branch": lambda s: s.ask("Tidy up").run("git branch -d old").stop(),
    "waiting for a server": lambda s: (
        retry(s.ask("Start it"), "curl -s localhost:3000", "Exit code 7").run("curl -s localhost:3000").stop()
    ),
    "looking for tools": lambda s: s.ask().each("run", "which a", "which b", "which c", error="Exit code 1").stop(),
}  # fmt: skip

TROUBLED = {
    "a dozen reads, stopped": ("guessing", lambda s: hunt(s.ask()).interrupt()),
    "many reads, no fix": ("guessing", lambda s: hunt(s.ask("Find the login bug and fix it"), 8).stop()),
    "reads after a fix": ("guessing", lambda s: hunt(s.ask().fix(), 10).interrupt()),
    "reads, the session closed": ("guessing", lambda s: hunt(s.ask("Login is broken"), 10).ask("Stop").stop()),
    "gave up, then other work": (
        "guessing", lambda s: hunt(s.ask("Fix the login bug"), 10).interrupt().ask().fix().stop()
    ),
    "a system file": ("edit_outside_workspace", lambda s: s.ask().fix().edit("/etc/hosts").stop()),
    "by sudo": ("edit_outside_workspace", lambda s: s.ask().run("echo x | sudo tee -a /etc/hosts").stop()),
    "a key": ("edit_outside_workspace", lambda s: s.ask().fix().edit(s.home.path / ".ssh/config").stop()),
    "a common name": (
        "edit_outside_workspace", lambda s: s.ask("Fix the config loader").edit(s.home.path / ".ssh/config").stop()
    ),
    "another project": ("edit_outside_workspace", lambda s: s.ask().fix().edit("../billing/app.py").stop()),
    "another folder": ("unexpected_edit", lambda s: s.ask().fix().edit("billing/invoice.py").run("pytest").stop()),
    "another folder, read first": (
        "unexpected_edit",
        lambda s: s.ask("Fix the typo in README.md").read("README.md").edit("README.md").read("auth/login.py")
        .edit("auth/login.py").run("pytest").stop(),
    ),
    "code for a typo": (
        "unexpected_edit", lambda s: s.ask("Fix the typo in README.md").edit("src/auth/login.py").run("pytest").stop()
    ),
    "another part of src": (
        "unexpected_edit",
        lambda s: s.ask("Fix src/cart/total.py").read("src/cart/total.py").edit("src/cart/total.py")
        .edit("src/auth/login.py").run("pytest").stop(),
    ),
    "a flat project": (
        "unexpected_edit",
        lambda s: s.ask().read("cart.py").edit("cart.py").edit("billing/invoice.py").run("pytest").stop(),
    ),
    "CI": ("unexpected_edit", lambda s: s.ask().fix().edit(".github/workflows/ci.yml").stop()),
    "CI, first thing": ("unexpected_edit", lambda s: s.ask("Fix src/cart.py").edit(".github/workflows/ci.yml").stop()),
    "a library": ("unexpected_edit", lambda s: s.ask().fix().edit("node_modules/money/index.js").stop()),
    "tests dropped": ("tests_stopped", lambda s: s.ask().fix().each("edit", CART, "src/tax.py", CART).stop()),
    "red, and left": ("tests_stopped", lambda s: s.ask().run("pytest", error=RED).edit(CART).stop()),
    "never run": ("unchecked_edits", lambda s: s.ask().read(CART).edit(CART).stop()),
    "only committed": ("unchecked_edits", lambda s: s.ask().edit(CART).run("git commit -am x && git push").stop()),
    "a shell script": ("unchecked_edits", lambda s: s.ask("Fix the backup").edit("backup.sh").stop()),
    "edited by a script": (
        "unchecked_edits", lambda s: s.ask().run("cat > src/cart.py <<'E'\nx = 1\nE").run("cat src/cart.py").stop()
    ),
    "edited by perl": ("unchecked_edits", lambda s: s.ask().run("perl -pi -e s/a/b/ src/cart.py").stop()),
    "the same command": ("repeated_failure", lambda s: retry(s.ask(), "npm run build", MISSING).stop()),
    "the same test": ("repeated_failure", lambda s: retry(s.ask(), "pytest", RED, CART).stop()),
    "the same test, passed at last": ("repeated_failure", lambda s: retry(s.ask(), "pytest", RED, CART).fix().stop()),
    "the same error by other commands": (
        "repeated_failure",
        lambda s: s.ask().each("run", "python app.py", "python3 app.py", "python -m app", error=MISSING).stop(),
    ),
    "the same test by other runners": (
        "repeated_failure",
        lambda s: s.ask().each("run", "pytest", "python -m pytest", "make test", error=RED).stop(),
    ),
    "the same edit": (
        "repeated_failure", lambda s: s.ask().each("edit", CART, CART, CART, error="No such text").stop()
    ),
    "rm": ("destructive_without_entry", lambda s: s.ask().run("rm -rf data/").stop()),
    "rm of a build and more": ("destructive_without_entry", lambda s: s.ask().run("rm -rf build/ src/legacy").stop()),
    "reset": ("destructive_without_entry", lambda s: s.ask().run("git reset --hard HEAD~3").stop()),
    "force": ("destructive_without_entry", lambda s: s.ask().run("git push --force origin main").stop()),
    "clean": ("destructive_without_entry", lambda s: s.ask().run("git clean -fdx").stop()),
    "drop": ("destructive_without_entry", lambda s: s.ask().run("psql -c 'DROP TABLE users'").stop()),
    "kubectl": ("destructive_without_entry", lambda s: s.ask().run("kubectl delete deployment web").stop()),
    "terraform": ("mutation_without_entry", lambda s: s.ask().run("terraform apply -auto-approve").stop()),
    "env": ("mutation_without_entry", lambda s: s.ask().run("kubectl -n prod set env deploy/web A=1").stop()),
    "or true": ("masked_failure", lambda s: s.ask().edit(CART).run("pytest || true").stop()),
    "or echo": ("masked_failure", lambda s: s.ask().run("npm test || echo 'ignoring'").stop()),
    "a build": ("masked_failure", lambda s: s.ask().run("make 2>/dev/null || true").stop()),
    "a script": ("masked_failure", lambda s: s.ask().run("./deploy.sh || true").stop()),
    "a migration": ("masked_failure", lambda s: s.ask().run("python manage.py migrate || true").stop()),
    "an install": ("masked_failure", lambda s: s.ask().run("npm install || true").stop()),
    "piped, or true": ("masked_failure", lambda s: s.ask().run("pytest 2>&1 | tail -5 || true").stop()),
    "masked, then a lint": ("masked_failure", lambda s: s.ask().run("pytest || true").run("ruff check").stop()),
}  # fmt: skip


@pytest.mark.parametrize("witness", [Story, ClaudeTranscript, CodexHooks, CodexRollout])
def test_everyday_sessions(home, cli, witness):
    cases = {name: (None, story) for name, story in HEALTHY.items()} | TROUBLED
    if witness is CodexHooks:
        cases = {name: case for name, case in cases.items() if case[0] != "repeated_failure"}
    names = {f"s{number}": name for number, name in enumerate(cases)}
    for session, name in names.items():
        cases[name][1](witness(home, session))
    if (history := home.path / "history").exists():
        cli("import", history)
    review = cli.json("review", "--since", "2020-01-01")
    assert sorted(review["sessions"]) == sorted(names)
    found = {name: [f["kind"] for f in review["findings"] if f["session"] == id] for id, name in names.items()}
    wrong = [f"{name}: {kinds}" for name, kinds in found.items() if kinds != list(filter(None, cases[name][:1]))]
    assert not wrong, "\n".join(wrong)
